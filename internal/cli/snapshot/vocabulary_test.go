package snapshot

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// phrasesIn returns the strings that a file lists, or passes to containsAny.
func phrasesIn(path string) (phrases []string) {
	ast.Inspect(must(parser.ParseFile(gotoken.NewFileSet(), path, nil, 0)), func(node ast.Node) bool {
		var listed []ast.Expr
		switch node := node.(type) {
		case *ast.CallExpr:
			if name, ok := node.Fun.(*ast.Ident); ok && name.Name == "containsAny" {
				listed = node.Args
			}
		case *ast.CompositeLit:
			if _, ok := node.Type.(*ast.ArrayType); ok {
				listed = node.Elts
			}
		}
		for _, element := range listed {
			// Messages are searched in lower case, so anything else is a name or a reason.
			if literal, ok := element.(*ast.BasicLit); ok && literal.Kind == gotoken.STRING && literal.Value == strings.ToLower(literal.Value) {
				phrases = append(phrases, must(strconv.Unquote(literal.Value)))
			}
		}
		return true
	})
	return phrases
}

func TestTheWordsThatDiagnosesLookForAreKept(t *testing.T) {
	unknown := set{}
	for _, path := range slices.Concat(must(filepath.Glob("../../diagnose/cause_*.go")), must(filepath.Glob("../../diagnose/message_*.go"))) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for word := range strings.FieldsFuncSeq(strings.Join(phrasesIn(path), " "), isSeparator) {
			if !builtInVocabulary().knowsWords(word) {
				unknown[word] = true
			}
		}
	}
	if len(unknown) > 0 {
		t.Errorf("words.txt lacks %v", slices.Sorted(maps.Keys(unknown)))
	}
}
