package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func (g *group) survivors() (names []string) {
	const zombie = 5 // SZOMB
	for _, id := range g.ids {
		members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", id)
		for i := range members {
			if p := &members[i].Proc; int(p.P_pid) != g.tether.pid() && p.P_stat != zombie {
				names = append(names, fmt.Sprintf("%d (%s)", p.P_pid, unix.ByteSliceToString(p.P_comm[:])))
			}
		}
	}
	return names
}
