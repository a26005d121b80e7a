{f: outer}
