// Package reference keeps the pages that are generated from the code current. `make references` rewrites them.
package reference

import (
	"os"
	"strings"
	"testing"
)

// Check fails unless the page at path has this text. With UPDATE_REFERENCES set, it writes the page first.
func Check(t *testing.T, path, text string) {
	t.Helper()
	if os.Getenv("UPDATE_REFERENCES") != "" {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != text {
		t.Errorf("%s is stale: run make references", path)
	}
}

// Title starts a page.
func Title(title, source string) string {
	return "# " + title + "\n\n`make references` writes this page from " + source + ".\n"
}

// Table starts a table.
func Table(columns ...string) string {
	return "\n" + Row(columns...) + strings.Repeat("|---", len(columns)) + "|\n"
}

// Row is one row of a table.
func Row(cells ...string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`) + " |"
	}
	return row + "\n"
}

// Code marks text as code, unless it is empty.
func Code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
