// tsx keeps its cache in the TMPDIR that it starts with, and tests expect theirs to stay empty, or missing.
const { TMPDIR } = process.env
delete process.env.TMPDIR
await import('tsx')
if (TMPDIR !== undefined) process.env.TMPDIR = TMPDIR
