// Most expressions wait for nothing, and a promise for each of their parts would cost more than the part itself.

export type Awaitable<T> = T | Promise<T>

/** `then` that waits only where it must. */
export const after = <T, U>(value: Awaitable<T>, use: (value: T) => Awaitable<U>): Awaitable<U> =>
  value instanceof Promise ? value.then(use) : use(value)

/** `map` that finishes each item before it begins the next, and waits only where it must. */
export function mapInOrder<T, U>(items: T[], convert: (item: T) => Awaitable<U>, done: U[] = []): Awaitable<U[]> {
  while (done.length < items.length) {
    const result = convert(items[done.length] as T)
    if (result instanceof Promise)
      return result.then(value => done.push(value)).then(() => mapInOrder(items, convert, done))
    done.push(result)
  }
  return done
}
