import t from 'tap'
import { renders } from '../support/templating.js'

t.test('do, break and continue work once jinja2_extensions names them', async t => {
  await renders(
    t,
    [
      ['{% set l = [] %}{% do l.append(1) %}{{ l }}', [1]],
      [
        '{% for n in range(5) %}{% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %}{{ n }}{% endfor %}',
        '02',
      ],
      ['{% for a in "xy" %}{% for b in "12" %}{{ a }}{{ b }}{% break %}{% endfor %}{% endfor %}', 'x1y1'],
      ['{% for a in "xy" %}{{ a }}{% for b in [] %}{% else %}{% break %}{% endfor %}{% endfor %}', 'x'],
      ['{% break %}', /must stand in a for loop/],
      ['{% for a in "x" %}{% macro m() %}{% continue %}{% endmacro %}{% endfor %}', /must stand in a for loop/],
    ],
    {},
    { extensions: ['jinja2.ext.do', 'jinja2.ext.loopcontrols'] },
  )
  await renders(t, [['{% do 1 %}', /needs jinja2_extensions = jinja2\.ext\.do/]])
})

t.test('a #jinja2: line may ask for line statements and line comments', t => {
  const header = '#jinja2: line_statement_prefix:"%", line_comment_prefix:"%%"\n'
  return renders(t, [
    [`${header}% for n in [1,\n 2]:\n{{ n }} is 5% %% a remark\n  % endfor\n\nend`, '1 is 5%\n2 is 5%\nend'],
    [`${header}a\n%% a remark\n% if true\nb\n% endif`, 'a\n\nb\n'],
    ['% if {{ 1 }}\n%% b', '% if 1\n%% b'],
  ])
})
