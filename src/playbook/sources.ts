import { InputError } from '../values/input-error.js'
import { readTextFile } from '../values/text-file.js'
import { Template, looksLikeTemplate, type Value } from '../values/value.js'
import { readPlaybookYaml, type Trust } from '../yaml/playbook.js'
import { EXIT, fatally } from './errors.js'

/** Reads what the user wrote for this run. Text from here, and from nowhere else, may be a template. */
export class Sources {
  private readonly trust: Trust = {
    authored: new Set(),
    decrypt: (_, location) => {
      throw new InputError('Vault values are not supported.', location)
    },
  }

  readYaml(file: string): Value {
    return this.parseYaml(
      fatally(EXIT.error, () => readTextFile(file)),
      file,
    )
  }

  parseYaml(text: string, origin: string): Value {
    return fatally(EXIT.unreadable, () => readPlaybookYaml(text, origin, this.trust))
  }

  /** Text that the user wrote outside YAML, such as the value of a `k=v` pair. */
  author(text: string, location?: Template['location']): string | Template {
    if (looksLikeTemplate(text)) return new Template(text, location)
    this.trust.authored.add(text)
    return text
  }

  isAuthored(text: string): boolean {
    return this.trust.authored.has(text)
  }
}
