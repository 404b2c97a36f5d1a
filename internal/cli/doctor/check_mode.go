package doctor

import "context"

// checkMode says whether the server refuses anything.
func checkMode(_ context.Context, found *installation) Result {
	deployment, err := found.deployment()
	if err != nil {
		return unknown(err)
	}
	mode := flagOf(deployment, "mode", "enforce")
	if mode == "enforce" {
		return ok("The mode is enforce: an order that can never run is refused.")
	}
	return Result{
		Status: Warn, Message: "The mode is " + mode + ", so no order is refused.",
		Action: "Set the chart's mode to enforce once every would-be denial is one that you want.",
	}
}
