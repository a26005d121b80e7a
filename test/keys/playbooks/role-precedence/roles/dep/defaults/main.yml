{f: dep}
