package background

import "mcpbus/internal/proc"

// Tether has nothing to do: proc.Start tethers every child.
func Tether(*proc.Child) error { return nil }
