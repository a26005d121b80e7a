/** One step of a metric that a role keeps. With no `step`, the metric is only made. */
export interface MetricUpdate {
  name: string
  help: string
  type: 'counter' | 'gauge' | 'histogram' | 'summary'
  /** `add` is for counters and gauges, `set` for gauges, and `observe` for the others. */
  step?: { verb: 'add' | 'set' | 'observe'; value: number }
}
