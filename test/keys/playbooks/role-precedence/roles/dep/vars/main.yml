{b: dep, c: dep, e: dep}
