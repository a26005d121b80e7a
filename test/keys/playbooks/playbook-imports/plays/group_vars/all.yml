beside: plays
