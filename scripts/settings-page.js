// The text of docs/settings.md, around the lists that come from the table of settings.
import { TABLE } from '../src/playbook/settings/table/index.js'
import { namesOf } from '../src/playbook/settings/table/row.js'

const INTRODUCTION = `Each setting of ansible-core 2.20 is [honoured](#honoured), [refused](#refused), [ignored with a warning](#display-only)
or has [no bearing](#no-bearing) on a run. One that is at its default is never refused and earns no warning.

The file is the first of \`ANSIBLE_CONFIG\`, \`./ansible.cfg\`, \`~/.ansible.cfg\` and \`/etc/ansible/ansible.cfg\`. The one in a
folder that anyone may write to is passed over, with a warning. A setting's variable overrides the file. A path in the
file starts from the file's folder, and \`{{CWD}}\` is the working folder.

\`lookup('config', 'DEFAULT_FORKS')\` reads a setting by the name in the tables' first column. For \`shell.sh.remote_tmp\`,
write \`lookup('config', 'remote_tmp', plugin_type='shell', plugin_name='sh')\`.

## Inventories

| Plugin | Reads |
|---|---|
| \`host_list\`, \`advanced_host_list\` | Names between commas. Both expand ranges such as \`web[01:10]\` |
| \`script\` | What a program prints for \`--list\`. \`{"__ansible_unsafe": TEXT}\` there, or in any JSON file of variables, is never rendered |
| \`yaml\`, \`ini\`, \`toml\` | Files. In a folder, a YAML file needs one of \`yaml_valid_extensions\`, or no extension |
| \`constructed\`, \`generator\` | A YAML file that names one as its \`plugin\` |
| Any other | Refused, if a source names it |

A source that is missing, or that no enabled plugin takes, earns a warning. A fault inside a source stops the run, where
Ansible goes on with the hosts read so far. To have that, set \`any_unparsed_is_failed = false\` yourself.

## The fact cache

\`\`\`ini
[defaults]
fact_caching = jsonfile
fact_caching_connection = ~/.cache/facts
gathering = smart
\`\`\`

Gathered facts, and those of \`set_fact\` with \`cacheable\`, are kept for \`fact_caching_timeout\` seconds, or for ever with 0.
\`--flush-cache\` and \`meta: clear_facts\` remove them. Check mode writes them too, as in Ansible. Any other cache than
\`jsonfile\` and \`memory\` is refused.

The files are those of ansible-core 2.19 and later, or with \`--legacy-templating\` those of 2.17, so both programs can use
one folder. trueup gathers fewer facts: under \`gathering = smart\`, Ansible takes them for the whole set. Each file is
replaced in one step, and only its owner can read it. One that cannot be read is ignored, with a warning.
A secret is cached in plain text, as in Ansible. Later runs still mask it, except under \`--legacy-templating\`.

## Plugin folders

These are looked for beside each playbook, in each role and in the configured folders.

| Folder | What becomes of a plugin in it |
|---|---|
| \`library\`, \`module_utils\`, \`filter_plugins\`, \`test_plugins\` | [It is used](plugins.md) |
| \`action_plugins\`, \`lookup_plugins\` | It stops the run if a task is sure to call it. Otherwise the task that calls it fails |
| \`vars_plugins\` | It stops the run, unless it waits to be enabled and is not |
| \`callback_plugins\` | It earns a warning, unless it waits to be enabled and is not |
| \`inventory_plugins\`, \`cache_plugins\`, \`strategy_plugins\`, \`connection_plugins\` | It is refused where a source, a setting or a play asks for it |
| Any other | It has no bearing |

A collection's plugin in \`vars_plugins_enabled\` stops the run. \`community.sops.sops\` does so only if \`group_vars\` or
\`host_vars\` has a file for it to decrypt.`

const STANDINGS = [
  ['Honoured', ['honoured']],
  ['Refused', ['refused', 'refused-if-legacy'], 'Any value but the default stops the run before its first task.'],
  ['Display only', ['display-only'], 'The run goes on, and one warning names all of these that are set.'],
  [
    'No bearing',
    ['no-bearing'],
    'The options of the `paramiko_ssh`, `psrp`, `winrm`, `runas`, `cmd` and `powershell` plugins have none either.',
  ],
]

const code = names => names.map(name => `\`${name}\``).join(', ')

function line([name, row]) {
  const { ini, env } = namesOf(row)
  const keys = ini.map(key => key.replace(/^defaults\./, '').replace(/^(.*)\./, '[$1] '))
  return `| ${code([name])} | ${code(keys)} | ${code(env)} |`
}

export function settingsSections() {
  const sections = STANDINGS.flatMap(([title, standings, ...remarks]) => {
    const rows = Object.entries(TABLE).filter(([, row]) => standings.includes(row.standing))
    const tables = [...new Set(rows.map(([, row]) => row.note))].flatMap(note => {
      const members = rows.filter(([, row]) => row.note === note)
      const isLegacy = members[0][1].standing === 'refused-if-legacy'
      return [
        title === 'Honoured'
          ? `### ${note}`
          : `${note}${isLegacy ? ', so these are refused only under `--legacy-templating`' : ''}:`,
        ['| Name | In `[defaults]`, or the section shown | Variable |', '|---|---|---|', ...members.map(line)].join(
          '\n',
        ),
      ]
    })
    return [`## ${title}`, ...remarks, ...tables]
  })
  return [INTRODUCTION, ...sections]
}
