package main

import _ "github.com/cert-manager/cert-manager/pkg/controller/cainjector"

func main() {}
