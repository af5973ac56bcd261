/** Small templates, each of which must give what Python gives for `DATA`, or raise where it raises. */

export const DATA = String.raw`{
  "d": {"b": 1, "10": 2.0, "2": [true, null, "it's"], "A": {"items": 1e21, "x": 12345678901234567890}},
  "floats": [1.0, 1.5, 1e-7, 0.0001, 1e15, 1e16, -0.0, 123456789.125, 1E400],
  "texts": ["a\"b", "a'b", "a'\"b", "\n\t\\\u0000\u007f\u00a0\u200b", "é😀\u2028", ""],
  "people": [{"name": "bo", "age": 3, "pet": {"kind": "cat"}}, {"name": "Al", "age": 30}, {"name": "cy", "age": 3}],
  "s": "  Hello, wide\u001f world \n"
}`;

const EXPRESSIONS = String.raw`
d
d | string
d | tojson
d | tojson(indent=2)
d | tojson(indent=0)
d | tojson(indent='\t', sort_keys=true)
d | tojson(separators=(',', ':'))
[[], {}] | tojson(indent=1)
texts
texts | tojson
texts | tojson(ensure_ascii=true)
floats
floats | tojson
[true, false, none, True, None, missing]
(1, 'a') ~ (d | dictsort) ~ (d | items | list)
{1: 2, none: 3, true: 1.5} | length > 1
{1: 2, none: 3} | tojson
missing
missing | tojson
missing.x
d.missing.x
'a' + missing
'a' + none
'a' + d
'a' + 1
'a' ~ missing ~ none ~ 1.0 ~ true
missing | length
none | length
'a' in missing
'a' in none
1 in 'a'
none.x is defined
d.A.items is callable
d.A['items']
d['keys'] is defined
d.get('b') ~ d.get('z') ~ d.get('z', 5) ~ d.values() | list ~ d.keys() | list
people.0.name ~ people[-1]['name'] ~ people[7] ~ s[2] ~ texts[4][1]
people[1:] ~ people[::-1][0] ~ s[-4:] ~ s[::-2] ~ s[5:1] ~ texts[4][:2] ~ floats[1::3]
[7 // 2, -7 // 2, 7 % -2, 7 / 2, 4 / 2, 2 ** 70, 2 ** -1, 7.5 // 2, 1 + 1.0, true + 1, -d.b, d.A.x + 1]
1 / 0
['ab' * 2, 2 * [1], 'a' * -1]
[1 == 1.0, 1 == true, '1' == 1, [1] == [1], d == d, none == missing, 'a' < 'B', [1, 2] < [1, 3], 0 < 5 < 3, 1 < 2 < 3]
'a' < 1
[0 or 'x', 'a' and [], not [], not {}, not 0.0, missing or none]
('a' if false) ~ ('b' if [0] else 'c')
[1 is eq 1, 1 is not equalto(1), 9 is divisibleby 3, 3 is odd and 2 is even, d.b is in [1], 1 is in d.values() | list]
[none is sameas none, false is sameas false, d.b is gt people[0].age, 'a' is lower, 'a' is upper, 1 is ne(2)]
[d is iterable, d is sequence, s is sequence, 1 is iterable, none is iterable, missing is iterable, true is number, true is integer, 1.0 is float]
s.strip() ~ s.lstrip() ~ s.rstrip('\n d') ~ s | trim ~ 'xax' | trim('x') ~ none | trim
s.split() ~ s.split(',') ~ s.split(None, 1) ~ s.rsplit(None, 1) ~ s.split('l', 1) ~ s.rsplit('l', maxsplit=1) ~ ''.split()
'a\r\nb\n\nc\n'.splitlines() ~ 'a\nb'.splitlines(true) ~ s.partition(',') ~ s.rpartition('l') ~ s.partition('?')
[s.find('l'), s.rfind('l'), s.find('l', 6), s.find('?'), s.count('l'), s.index('H'), floats.index(1.5), texts[4] | length]
[s.startswith(('x', ' ')), s.endswith('x'), 'ab'.removeprefix('a'), 'ab'.removesuffix('b'), '12'.isdigit(), ' '.isspace()]
s.replace('l', '$&') ~ s.replace('l', 'L', 1) ~ s | replace('o', 0) ~ 'ab'.replace('', '-')
s.upper() ~ s | lower ~ s | title ~ "it's a_b-c".title() ~ "it's a_b-c" | title ~ 'aB' | capitalize ~ d['2'] | upper
', '.join(texts) ~ floats | join('|') ~ people | join(',', attribute='name') ~ d | join
','.join([1])
'%s=%d %r %5.2f %-3s| %03d%%' % ('a', 2.7, 'b', 2.675, 'c', 7) ~ '%s' % [1] ~ '%(b)s' % d ~ '%s-%s' | format(1, 2)
'{} {}'.format(1, d) ~ '{1}{0}{{}}'.format('a', 'b') ~ '{x!r:>6}{y:.1f}{y:<6}|{z:03d}'.format(x='a', y=0.25, z=4)
'a'.ljust(3, '.') ~ 'a'.rjust(3) ~ '7'.zfill(3) ~ 'a' | center(5)
people | map(attribute='name') | list ~ people | map(attribute='pet.kind', default='none') | list
texts | map('upper') | list ~ texts | map('replace', 'a', 'x') | join ~ none | map('upper') | list
people | selectattr('age', 'equalto', 3) | list ~ people | rejectattr('pet') | list ~ people | selectattr('pet', 'defined') | first
texts | select | list ~ floats | reject('>', 2) | list ~ [1, 2] | select('in', [2]) | list
'yes' if [] | select else 'no'
people | sort(attribute='name') ~ people | sort(true, attribute='age') ~ d | dictsort(true) ~ {'a': 2, 'b': 1} | dictsort(by='value')
['a', 'A', 'b'] | unique | list ~ people | unique(attribute='age') | list ~ people | groupby('age') | map('first') | list
[floats | min, people | max(attribute='age'), people | sum(attribute='age'), [[1], [2]] | sum(start=[]), -2 | abs]
[[] | first, texts | last, s | first, floats | reverse | list, 'ab' | reverse, 'ab' | list, d | list, range(5) | batch(2) | list]
[missing | default('a'), none | default('a'), '' | d('a', true), 0 | default(1, boolean=true)]
['12' | int, '1.9' | int, 'x' | int(4), none | int, 2.9 | int, '1.5' | float, 1 | float, 'x' | float, true | int]
[2.5 | round, 3.5 | round, 0.125 | round(2), 2.1 | round(0, 'ceil'), 3 | round]
'a\n\nb\n' | indent ~ 'a\n\nb' | indent(2, true) ~ 'a\n\nb' | indent('>', blank=true)
'one two three four five' | truncate(9) ~ 'one two three four five' | truncate(9, true, '!', 0) ~ s | wordcount
'<a href="x">&\'' | e
'<' ~ (texts | tojson | safe) ~ '"'
'\d \' \" \\n \x41 \u00e9 \101 \U0001F680 }} %} {%' 'joined'
range(5, 0, -2) | list ~ range(2) | list ~ dict(a=1) ~ dict(d, b=2).b ~ dict([('a', 1)])
strftime_now('%Y %y %m %-m %d %B %b %A %a %F %%')
people.append(1)
d.update({})
raise_exception('No, ' ~ 1)
bos_token ~ eos_token ~ tools ~ documents
1 | nonsense
[1e3, 1_000, 2.5E-3]
('a',) ~ () ~ (1 in (1,)) ~ '%s' % (d,) ~ s.strip(' ',)
people | map(attribute='name') | first | upper is string
`;

const TEMPLATES = [
  "a\n  {% if true %}\n  b\n  {% endif %}\n  {{ 'c' }}\n  {# d #}\ne\n",
  "a \n {%- if true -%} \n b {#- c -#} d {{- 'e' -}} \n{% endif %}\n\n",
  "  {%+ if true +%}\nb {% endif %} c\r\nd\r\n",
  "{% if true %}  {% if true %}a{% endif %}\n  {% endif %}b",
  "{{ 'a\n  {% b %}\nc' }} -}\n {-",
  "{% raw %}\n {{ a }} {% if %} {% endraw %}\nb{%- raw -%} c {%- endraw %}",
  "a\n  {% generation %}\nb\n  {%- endgeneration -%} c",
  "{{ {'a': {'b': 1}} }}{{ 5 % 2}}",
  "{% set x = 1 %}{% for i in [1, 2] %}{{ x }}{% set x = x + i %}{{ x }}{% endfor %}{{ x }}",
  "{% set ns = namespace(n=0) %}{% for p in people if p.age < 9 %}{% set ns.n = ns.n + loop.length %}{% endfor %}{{ ns.n }}",
  "{% for p in people %}{{ [loop.index, loop.revindex, loop.revindex0, loop.first, loop.last, loop.depth, loop.depth0, loop.cycle('a', 'b')] }}{{ loop.previtem }}{{ loop.nextitem }}{% endfor %}",
  "{% for k, v in d.items() %}{% if k == '10' %}{% continue %}{% elif k == 'A' %}{% break %}{% endif %}{{ k }}{% else %}none{% endfor %}",
  "{% for x in missing %}a{% else %}b{% endfor %}{% for c in 'é😀' %}{{ c }},{% endfor %}",
  "{% for x in none %}{% endfor %}",
  "{% for a, b in [1] %}{% endfor %}",
  "{% set a, b = 'x,y'.split(',') %}{{ b }}{% set c %} {{ a }} {% endset %}[{{ c }}]{% filter upper %}a{% endfilter %}",
  "{% macro f(a, b=a ~ '!', c=none) %}{{ a }}{{ b }}{{ c }}{{ late }}{% set late = 2 %}{% endmacro %}{% set late = 1 %}{{ f(1) }}{{ f(1, c=3) }}{{ f() }}{{ late }}",
  "{% macro f(n) %}{{ n }}{{ f(n - 1) if n }}{% endmacro %}{{ f(3) | length }}",
  "{% macro f() %}{{ varargs }}{{ kwargs }}{{ caller(1) }}{% endmacro %}{% call(x) f(*[1, 2], **{'k': 3}) %}<{{ x }}>{% endcall %}",
  "{% set comma = joiner() %}{% for x in 'ab' %}{{ comma() }}{{ x }}{% endfor %}",
  "{% set safe = texts | tojson | safe %}{{ '<a>' ~ safe ~ '</a>' }}{{ safe | length }}{{ safe is string }}",
  "{% set a = 1 %}{% with a = 2, b = a %}{% set c = 3 %}{{ a }}{{ b }}{{ c }}{% endwith %}{{ a }}{{ b }}{{ c }}",
  "{% for x in 'abc' %}\n  {%- with -%}\n{% if x == 'c' %}{% break %}{% endif %}{{ loop.index }}{% endwith %}{% endfor %}",
  "{% for x in 'ab': %}{% if x == 'a': %}1{% else: %}2{% endif %}{% endfor %}",
  "{% set d.b = 2 %}",
  "{% if true %}",
  "{{ 1",
  "{% include 'x' %}",
];

export const CASES = [
  ...EXPRESSIONS.trim()
    .split("\n")
    .map((line) => `{{ ${line} }}`),
  ...TEMPLATES,
];
