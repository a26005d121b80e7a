import type { Duplex } from 'node:stream'

/** Another host, or another user of this one, for the length of one task. */
export interface OtherHost {
  /** The inventory's name for it. */
  name: string
  /** Only the user differs, so the network is this machine's. */
  isThisMachine: boolean
  /** The same for tasks that may share a running program: the host, the login and the user. */
  key: string
  /** Finds these programs on its PATH, and the homes of these users. */
  survey(programs: string[], users: string[]): Promise<Survey>
  /** Files, folders and URLs. Null stands for a path where nothing is. */
  read(names: string[]): Promise<(Entry | null)[]>
  remove(files: string[]): Promise<void>
  run(program: HostProgram, input?: string): Promise<{ rc: number; stdout: string; stderr: string }>
  /** Starts a program that listens on a Unix socket. It outlives the task, and ends at the latest with the login. */
  serve(program: HostProgram, socket: string, onOutput: (stream: 1 | 2, text: string) => void): HostServer
}

export interface Survey {
  /** With the task's `environment` laid over it. */
  env: Record<string, string>
  cwd: string
  /** Those that it has. `stamp` changes when the file is replaced. */
  programs: { file: string; stamp: string }[]
  homes: Record<string, string>
}

/** `data` is in base64. */
export type Entry = { data: string } | { names: string[] } | { error: string }

/** In a program's words, variables and socket, this stands for a private folder that lasts as long as the program. */
export const PRIVATE_FOLDER = '\0'

export interface HostProgram {
  words: string[]
  env: NodeJS.ProcessEnv
  /** What its private folder holds, by name. */
  files?: Record<string, string>
}

export interface HostServer {
  connect(): Duplex
  /** Never rejects. */
  ended: Promise<void>
  stop(): Promise<void>
}
