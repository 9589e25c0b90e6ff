package querytemplate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// maxQuery bounds a rendered query, in bytes. It is far more than the names of a hundred pods take.
const maxQuery = 256 << 10

var (
	errLong = errors.New("the query is too long")
	errLoop = errors.New("range and template are not supported in a query, since they need not end")
)

// boundedBuiltins replaces text/template's functions that make text, with ones that share a limit on its total size.
// Each can double its input, so a short template could otherwise fill the analyzer's memory even with no loop.
func boundedBuiltins() template.FuncMap {
	left := 4 * maxQuery
	bounded := func(build func(...any) string) func(...any) (string, error) {
		return func(args ...any) (string, error) {
			for _, arg := range args {
				left -= 1 + len(fmt.Sprint(arg))
				if left < 0 {
					return "", errLong
				}
			}
			return build(args...), nil
		}
	}
	sprintf := bounded(func(args ...any) string { return fmt.Sprintf(fmt.Sprint(args[0]), args[1:]...) })
	// A verb with a large width, or one that uses an argument again, makes long output from short input.
	inflates := regexp.MustCompile(`%[^a-zA-Z%]*([0-9]{3}|[*\[])`)
	return template.FuncMap{
		"print":    bounded(fmt.Sprint),
		"println":  bounded(fmt.Sprintln),
		"html":     bounded(template.HTMLEscaper),
		"js":       bounded(template.JSEscaper),
		"urlquery": bounded(template.URLQueryEscaper),
		"printf": func(format string, args ...any) (string, error) {
			if inflates.MatchString(format) {
				return "", errLong
			}
			return sprintf(append([]any{format}, args...)...)
		},
	}
}

// loops reports whether a template has a range, or calls another template.
func loops(list *parse.ListNode) bool {
	return list != nil && slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		switch node := node.(type) {
		case *parse.IfNode:
			return loops(node.List) || loops(node.ElseList)
		case *parse.WithNode:
			return loops(node.List) || loops(node.ElseList)
		default:
			return node.Type() == parse.NodeRange || node.Type() == parse.NodeTemplate
		}
	})
}

// limited is a buffer that refuses to grow beyond maxQuery.
type limited struct{ strings.Builder }

func (l *limited) Write(data []byte) (int, error) {
	if l.Len()+len(data) > maxQuery {
		return 0, errLong
	}
	return l.Builder.Write(data)
}
