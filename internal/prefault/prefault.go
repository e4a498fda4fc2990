// Package prefault is imported for its effect: while the libraries initialise on one CPU, another has the kernel supply
// the memory that they are about to use. Their page faults are otherwise a tenth of a call's time.
//
// Packages initialise as soon as their imports have, so this one must import next to nothing.
package prefault
