{a: outer, b: outer, e: outer}
