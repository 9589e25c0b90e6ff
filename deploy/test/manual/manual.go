// Package manual reads the Markdown pages of the manual, so that tests can check their links and play their commands.
// Its own tests check the links. Package guides plays the commands.
package manual

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is what tests need to know of one Markdown file.
type Page struct {
	// Anchors are those that GitHub gives the headings.
	Anchors []string
	// Links are the destinations of links and images, as written.
	Links  []string
	Blocks []Block
}

// Block is a fenced code block.
type Block struct {
	// Line is that of the opening fence.
	Line int
	// Info is what follows the opening fence, such as "sh exit=1".
	Info string
	Text string
}

// Read parses a Markdown file as GitHub does.
func Read(path string) (Page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return Page{}, err
	}
	return Parse(source), nil
}

// Parse is Read for text in memory.
func Parse(source []byte) Page {
	var page Page
	headings := map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			page.Anchors = append(page.Anchors, anchor(string(node.Lines().Value(source)), headings))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.FencedCodeBlock:
			if node.Info != nil {
				page.Blocks = append(page.Blocks, Block{
					Line: 1 + bytes.Count(source[:node.Info.Segment.Start], []byte("\n")),
					Info: string(node.Info.Segment.Value(source)),
					Text: string(node.Lines().Value(source)),
				})
			}
		}
		return ast.WalkContinue, nil
	})
	return page
}

// anchor lowers the case, drops punctuation, turns spaces into hyphens, and numbers a heading that has been seen.
func anchor(heading string, seen map[string]int) string {
	name := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), "")
	name = strings.ReplaceAll(name, " ", "-")
	earlier := seen[name]
	seen[name]++
	if earlier > 0 {
		return fmt.Sprintf("%s-%d", name, earlier)
	}
	return name
}
