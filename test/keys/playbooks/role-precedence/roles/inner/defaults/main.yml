{f: inner}
