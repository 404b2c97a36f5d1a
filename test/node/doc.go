// Package node installs Headroom's chart and image on a real node, causes faults there, and checks the
// cause that Headroom gives for each. `make node-test` runs it.
package node
