{f: later}
