package engine

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/headroom-k8s/headroom/internal/render"
)

// A failure is decided by the action that failed, the conditions around it, and whatever feeds those:
// variables and included templates. This file collects the names that they use, from the parse trees,
// so that a caller can tell whether an input that it could not read had a part in the failure.

// A statement is one pipeline of a template, with those of the if, with and range around it.
type statement struct {
	pipe   *parse.PipeNode
	guards []*parse.PipeNode
	// calls is the template that a template action runs.
	calls string
}

func statementsOf(list *parse.ListNode, guards []*parse.PipeNode) (all []statement) {
	if list == nil {
		return nil
	}
	branch := func(b *parse.BranchNode) {
		inner := append(slices.Clip(guards), b.Pipe)
		all = append(append(append(all, statement{pipe: b.Pipe, guards: guards}), statementsOf(b.List, inner)...), statementsOf(b.ElseList, inner)...)
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			all = append(all, statement{pipe: node.Pipe, guards: guards})
		case *parse.TemplateNode:
			all = append(all, statement{pipe: node.Pipe, guards: guards, calls: node.Name})
		case *parse.IfNode:
			branch(&node.BranchNode)
		case *parse.WithNode:
			branch(&node.BranchNode)
		case *parse.RangeNode:
			branch(&node.BranchNode)
		}
	}
	return all
}

// reads collects names: the last field of each chain, each function and each string.
type reads struct {
	scope *template.Template
	names map[string]bool
	seen  map[*parse.PipeNode]bool
	// statements caches the statements of each template. whole marks the templates that were read in full.
	statements map[string][]statement
	whole      map[string]bool
}

func newReads(scope *template.Template) *reads {
	return &reads{scope: scope, names: map[string]bool{}, seen: map[*parse.PipeNode]bool{}, statements: map[string][]statement{}, whole: map[string]bool{}}
}

func (r *reads) list() []string { return slices.Sorted(maps.Keys(r.names)) }

func (r *reads) of(name string) []statement {
	if _, ok := r.statements[name]; !ok {
		r.statements[name] = nil
		if t := r.scope.Lookup(name); t != nil && t.Tree != nil {
			r.statements[name] = statementsOf(t.Root, nil)
		}
	}
	return r.statements[name]
}

func (r *reads) template(name string) {
	if !r.whole[name] {
		r.whole[name] = true
		for _, s := range r.of(name) {
			r.statement(name, s)
		}
	}
}

var errorLocation = regexp.MustCompile(`^template: (.+?):(\d+):(\d+): `)

// failure adds the names that the failing statement and its enclosing conditions use.
func (r *reads) failure(executed *template.Template, err error, sources map[string][]byte) {
	failed, _ := errors.AsType[template.ExecError](err)
	match := errorLocation.FindStringSubmatch(err.Error())
	if match == nil || sources[match[1]] == nil {
		// The source of tpl text is not stored, so the whole template counts.
		r.statements[executed.Name()], r.whole[executed.Name()] = statementsOf(executed.Root, nil), false
		r.template(executed.Name())
		return
	}
	// The pattern matches only digits, so the errors can be ignored.
	line, _ := strconv.Atoi(match[2])
	offset, _ := strconv.Atoi(match[3])
	for before := range strings.Lines(string(sources[match[1]])) {
		if line--; line == 0 {
			break
		}
		offset += len(before)
	}
	for _, s := range slices.Backward(r.of(failed.Name)) {
		if s.pipe != nil && int(s.pipe.Pos) <= offset {
			r.statement(failed.Name, statement{pipe: s.pipe, guards: s.guards})
			break
		}
	}
	if failed.Name == executed.Name() {
		return
	}
	// The failure is in a called template. The error does not say which call led there, so all of them count.
	for _, s := range r.of(executed.Name()) {
		if s.calls != "" {
			r.statement(executed.Name(), s)
		}
	}
}

func (r *reads) statement(in string, s statement) {
	for _, pipe := range append(slices.Clip(s.guards), s.pipe) {
		if pipe != nil && !r.seen[pipe] {
			r.seen[pipe] = true
			eachNode(pipe, func(node parse.Node) { r.node(in, node) })
		}
	}
	if s.calls != "" {
		r.template(s.calls)
	}
}

func (r *reads) node(in string, node parse.Node) {
	switch node := node.(type) {
	case *parse.FieldNode:
		r.chain(node.Ident)
	case *parse.ChainNode:
		r.chain(node.Field)
	case *parse.IdentifierNode:
		r.names[node.Ident] = true
	case *parse.StringNode:
		r.names[node.Text] = true
	case *parse.VariableNode:
		r.chain(node.Ident[1:])
		for _, s := range r.of(in) {
			if s.pipe != nil && !r.seen[s.pipe] && writes(s.pipe, node.Ident[0]) {
				r.statement(in, s)
			}
		}
	case *parse.CommandNode:
		if function, ok := node.Args[0].(*parse.IdentifierNode); !ok || function.Ident != "include" || len(node.Args) < 2 {
			return
		}
		if name, ok := node.Args[1].(*parse.StringNode); ok {
			r.template(name.Text)
		} else {
			r.names[render.ReadsAnything] = true
		}
	}
}

// chain records the last field of a chain, whose value is the one used, and any APIVersions or KubeVersion in it.
func (r *reads) chain(fields []string) {
	for i, field := range fields {
		if i == len(fields)-1 || field == "APIVersions" || field == "KubeVersion" {
			r.names[field] = true
		}
	}
}

var mutatingFunctions = []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}

// writes says whether a pipeline assigns a variable, or may change the map that it holds.
func writes(pipe *parse.PipeNode, variable string) bool {
	if slices.ContainsFunc(pipe.Decl, func(declared *parse.VariableNode) bool { return declared.Ident[0] == variable }) {
		return true
	}
	var mutates, mentions bool
	eachNode(pipe, func(node parse.Node) {
		switch node := node.(type) {
		case *parse.IdentifierNode:
			mutates = mutates || slices.Contains(mutatingFunctions, node.Ident)
		case *parse.VariableNode:
			mentions = mentions || node.Ident[0] == variable
		}
	})
	return mutates && mentions
}

func eachNode(node parse.Node, visit func(parse.Node)) {
	visit(node)
	switch node := node.(type) {
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			eachNode(command, visit)
		}
	case *parse.CommandNode:
		for _, argument := range node.Args {
			eachNode(argument, visit)
		}
	case *parse.ChainNode:
		eachNode(node.Node, visit)
	}
}
