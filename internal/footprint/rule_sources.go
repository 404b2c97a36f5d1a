package footprint

import "io/fs"

// BuiltInRuleSources returns the text of each file of built-in rules.
func BuiltInRuleSources() []string {
	// The files are embedded, so neither call can fail.
	paths, _ := fs.Glob(ruleFiles, "rules/*.yaml")
	sources := make([]string, len(paths))
	for i, path := range paths {
		data, _ := ruleFiles.ReadFile(path)
		sources[i] = string(data)
	}
	return sources
}
