package bulk

func newBlock() block { return heapBlock() }
