import t from 'tap'
import { renders } from '../support/templating.js'

t.test('what JSON has no type for is text, as ansible-core 2.17 printed it', t =>
  renders(
    t,
    [
      ["{{ {'took': took} }}", { took: '1 day, 0:01:05' }],
      ['{{ end | to_datetime }}', '2025-01-02 00:01:05'],
      ['{{ (1, 2) }}', '(1, 2)'],
      ["{{ 'é'.encode() }}", 'é'],
      ['{{ numbers | type_debug }}', 'list'],
      ["{{ {'a': 1, 'b': left_out} }}", { a: 1 }],
    ],
    {
      start: '2025-01-01 00:00:00',
      end: '2025-01-02 00:01:05',
      took: '{{ (end | to_datetime) - (start | to_datetime) }}',
      numbers: '{{ range(3) }}',
      left_out: '{{ omit }}',
    },
    { legacy: true, printsValues: true },
  ),
)
