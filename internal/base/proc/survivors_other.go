//go:build unix && !linux && !darwin

package proc

// survivors cannot tell them from the tether here, so they are killed with it once the child has gone.
func (*group) survivors() []string { return nil }
