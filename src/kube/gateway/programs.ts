import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import type { Session } from './session.js'

/** A program that foreign code is about to start. A word may be a whole line for a shell. */
export interface Program {
  words: string[]
  /** Its $KUBECONFIG. */
  kubeconfig: string | null
}

/** Between words. No argument can hold it. */
const GAP = '\0'
const NAMED_KUBECONFIG =
  /(--kubeconfig[= \0]+|\bKUBECONFIG=)((?<=\0|\0--kubeconfig=)[^\0]+|'[^']*'|"[^"]*"|[^\s\0;&|]+)/g
const OWN_LOGIN =
  /\b(?:kubectl|oc|helm\d?)(?=[\s\0])[^;&|\n]*?[\s\0](?:login|(?:(?<!\bhelm.*)-s|--server|--kube-apiserver)[=\s\0]+['"]?([^\s\0]+))(?=[\s\0]|$)/

/** The program with each kubeconfig that it names led through the gateway. Undefined if it names a server itself. */
export async function guardedProgram(
  session: Session,
  { words, kubeconfig, cwd }: Program & { cwd: string },
): Promise<Program | undefined> {
  const standIn = async (list: string): Promise<string> => {
    const files = list.split(path.delimiter).map(file => file && path.resolve(cwd, expandPath(file, session.env)))
    const whole = files.join(path.delimiter)
    const guarded = await session.kubeconfigFor(whole)
    return guarded === whole ? list : guarded
  }
  let line = words.join(GAP)
  const [login, server = ''] = OWN_LOGIN.exec(line) ?? []
  if (login && !(await session.isOwn(server))) return undefined
  for (const { 1: flag = '', 2: given = '', index } of [...line.matchAll(NAMED_KUBECONFIG)].reverse()) {
    const name = given.replace(/^(['"])(.*)\1$/, '$2')
    const file = await standIn(name)
    const replaced = given.replace(name, () => file)
    line = line.slice(0, index + flag.length) + replaced + line.slice(index + flag.length + given.length)
  }
  return {
    words: line.split(GAP),
    kubeconfig: kubeconfig ? await standIn(kubeconfig) : (session.env.KUBECONFIG ?? null),
  }
}
