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
| Any other | What it takes under Ansible. It is [run from your own Ansible](plugins.md) |

A source that is missing, or that no enabled plugin takes, earns a warning. A fault inside a source stops the run, where
Ansible goes on with the hosts read so far. To have that, set \`any_unparsed_is_failed = false\` yourself.

### Python inventory plugins

A file names one as its \`plugin\`, or \`enable_plugins\` lists it. One in \`inventory_plugins\` is offered every source, in its
turn. A collection's is offered the files that have a \`plugin\`, and those that no built-in plugin can read.

It sees the hosts and groups of earlier sources, and the extra variables. Its cache options work as in Ansible:
\`--flush-cache\` and \`meta: refresh_inventory\` read afresh. If it fails, the source adds nothing and earns a warning, or
stops the run under \`any_unparsed_is_failed\`. Without Ansible, a file that names one stops the run.

## Vars plugins

Those in \`vars_plugins\` run first, unless they set \`REQUIRES_ENABLED\`. Those of \`vars_plugins_enabled\` follow in the order
written, and the last one wins. \`stage\` and \`run_vars_plugins\` are honoured.

At the task stage, Ansible calls a plugin for every task. trueup calls it once in each play for each host that is used,
and again when the host's groups change or the inventory is refreshed. \`--syntax-check\` does not run that stage.

Text from an inventory or vars plugin is a template only if your Ansible marks it as trusted or, before ansible-core 2.19,
loaded it from YAML. Text that the plugin computes is never rendered.

### SOPS and other secret stores

\`\`\`ini
[defaults]
vars_plugins_enabled = host_group_vars, community.sops.sops
\`\`\`

What community.sops decrypts, with its vars plugin, its lookup, \`load_vars\` or the \`decrypt\` filter, is masked as a
vault's content is. If \`group_vars\` or \`host_vars\` has a file for the enabled plugin and the collection is missing, the run
stops. If neither has one, the plugin is not started.

The answers of any other Python lookup or vars plugin are masked too if its name says that it reads secrets:

| The name | Words |
|---|---|
| Contains | \`secret\`, \`password\`, \`sops\`, \`bitwarden\`, \`lastpass\`, \`keepass\`, \`keyring\`, \`credstash\`, \`conjur\`, \`hashi_vault\`, \`ssm_parameter\`, \`access_token\` |
| Starts with | \`vault_kv\`, \`vault_read\`, \`vault_write\`, \`vault_login\`, \`vault_token\` |
| Is | \`dsv\`, \`tss\`, \`revbitspss\` |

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
| \`library\`, \`module_utils\`, \`action_plugins\`, \`lookup_plugins\`, \`filter_plugins\`, \`test_plugins\`, \`inventory_plugins\` | [It is used](plugins.md) |
| \`vars_plugins\` | [It is used](#vars-plugins). Without Ansible it stops the run, unless it waits to be enabled and is not |
| \`callback_plugins\` | It is named in a warning and the run goes on, as for any enabled callback that is not built in. One that waits to be enabled, and is not, earns none |
| \`connection_plugins\`, \`become_plugins\` | It [runs](remote.md#other-connection-and-become-plugins) where a host or a task asks for it |
| \`cache_plugins\`, \`strategy_plugins\` | It is refused where a setting or a play asks for it. A Python inventory plugin may use any cache plugin |
| Any other | It has no bearing |`

const STANDINGS = [
  ['Honoured', ['honoured']],
  ['Refused', ['refused', 'refused-if-legacy'], 'Any value but the default stops the run before its first task.'],
  ['Display only', ['display-only'], 'The run goes on, and one warning names all of these that are set.'],
  [
    'No bearing',
    ['no-bearing'],
    'A key or variable that is also [honoured](#honoured) under another name, such as `host_key_checking`, has its effect.',
    'The options of the `psrp`, `winrm`, `runas`, `cmd` and `powershell` plugins have no bearing. `paramiko_ssh` reads its own.',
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
