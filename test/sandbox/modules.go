package sandbox

import "os"

// CopyModuleDir copies a directory of a module that test/tools pins.
func CopyModuleDir(module, dir, to string) error {
	source, err := moduleFile(module, dir)
	if err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(source))
}
