import { pauseBefore, type Reaction } from './reaction.js'

/** kubectl and oc print a line for each object that they alter, and say `unchanged` of the others. */
const REPORT_OF_WRITE =
  /^[\w.-]+(\/\S+| "\S+") (created|configured|serverside-applied|pruned|(un)?cordoned|(un)?tainted|drained|evicted|autoscaled|paused|resumed|replaced|patched|(force )?deleted( from \S+ namespace)?|scaled|restarted|rolled back|(un)?labeled|annotated|exposed|approved|\w+ updated)$|^Now using project|^\S+ (added|removed): "/m
/** With another form of output, or with none, only the command line tells. */
const UNREPORTED_WRITE =
  /\b(kubectl|oc)\s(?![^|;&\n]*--dry-run)[^|;&\n]*?(?<=\s)(create|apply|replace|patch|delete|scale|run|expose|new-\w+)(?=\s)[^|;&\n]*(\s-o|\s--output|[^2]>)/
const HELM_WRITE = /\bhelm\S*\s(.*\s)?(install|upgrade|rollback|uninstall|delete)\s/

/** Whether a program that has run shows signs of having written to a cluster. */
export const hasWrittenToCluster = (commandLine: string[], stdout: string): boolean =>
  [HELM_WRITE, UNREPORTED_WRITE].some(pattern => pattern.test(commandLine.join(' '))) || REPORT_OF_WRITE.test(stdout)

/** What it wrote is not known, so whatever comes next waits. */
export const AFTER_PROGRAM: Reaction = pauseBefore(() => true)
