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
