{c: inner, e: inner}
