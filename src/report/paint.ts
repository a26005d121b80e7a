import { styleText } from 'node:util'

export type Colour = 'green' | 'yellow' | 'red' | 'cyan' | 'magenta' | 'gray'
export type Paint = (colour: Colour, text: string) => string

/** Colours text on a terminal, honouring Ansible's switches and NO_COLOR. */
export function painter(
  stream: { isTTY?: boolean },
  env: NodeJS.ProcessEnv,
  settings: { always?: boolean; never?: boolean } = {},
): Paint {
  const isOn = (value = ''): boolean => !/^(|0|false|no|off)$/i.test(value)
  const { always = isOn(env.ANSIBLE_FORCE_COLOR), never = isOn(env.ANSIBLE_NOCOLOR) } = settings
  const wanted = always || (stream.isTTY && !env.NO_COLOR && !never && env.TERM !== 'dumb')
  return (colour, text) => (wanted ? styleText(colour, printable(text), { validateStream: false }) : printable(text))
}

/** Text from a cluster or a command must not steer the terminal. */
export const printable = (text: string): string =>
  /^[\n -~]*$/.test(text)
    ? text
    : text.replace(/[^\P{Cc}\n\t]/gu, char => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`)
