package cluster

// View is the capacity picture.
type View struct{}
