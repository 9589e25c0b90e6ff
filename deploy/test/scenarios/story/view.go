package story

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/shared/bus"
)

// ANSI styles.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

const (
	textWidth = 72
	// frameGap merges changes that come faster than anyone could read them.
	frameGap = 250 * time.Millisecond
)

// view prints a timeline. It only ever adds lines, so it reads the same in a terminal and in a log.
type view struct {
	out    io.Writer
	colour bool
	start  time.Time

	mu      sync.Mutex
	closed  bool
	shown   string
	pending string
}

func newView(out io.Writer) *view {
	file, isFile := out.(*os.File)
	return &view{
		out:    out,
		start:  time.Now(),
		colour: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "",
	}
}

func (v *view) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.closed = true
}

func (v *view) style(code, text string) string {
	if !v.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// print shows any pending row of pods first, so that the lines stay in the order of events.
func (v *view) print(text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return
	}
	if v.pending != v.shown {
		v.shown = v.pending
		fmt.Fprint(v.out, v.timed("pods", v.shown))
	}
	fmt.Fprint(v.out, text)
}

func (v *view) timed(source, text string) string {
	return v.style(dim, fmt.Sprintf("  %4.1fs  %-16s ", time.Since(v.start).Seconds(), source)) + text + "\n"
}

func (v *view) legend() {
	v.print(
		"\nA row of pods shows each pod's image tag: 1 is serving, (1) is not. " +
			"With a sidecar it is shop/proxy, as in 1/2.\n" +
			"The other rows are the services' events, read from the bus.\n",
	)
}

func (v *view) title(text string) { v.print("\n" + v.style(bold, text) + "\n") }

func (v *view) command(program string, args []string) {
	v.print("  " + v.style(cyan, "$ "+program+" "+strings.Join(args, " ")) + "\n")
}

// failure shows what a command printed when it failed as it should.
func (v *view) failure(output string) { v.print("  " + v.style(red, wrap(output, "  ")) + "\n") }

func (v *view) note(text string) { v.print("  " + v.style(yellow, text) + "\n") }

func (v *view) outcome(claim string, err error) {
	if err != nil {
		v.print("  " + v.style(red, "✗ "+claim+": "+err.Error()) + "\n")
		return
	}
	v.print("  " + v.style(green, "✓ ") + claim + "\n")
}

func (v *view) status(subject, message string) {
	v.print("  Status of " + subject + ":\n    " + wrap(message, "    ") + "\n")
}

func (v *view) event(event bus.Event) {
	// The rows of pods show these better.
	if event.Reason == "PodsUpdated" || event.Reason == "Rejected" || event.Reason == "RolledBack" {
		return
	}
	// The stream also holds what happened before this story.
	if event.Time.Before(v.start) {
		return
	}
	text := wrap(event.Message, strings.Repeat(" ", len("  00.0s  sidecar-upgrader ")))
	if event.Warning {
		text = v.style(yellow, text)
	}
	v.print(v.timed(string(event.Service), text))
}

func (v *view) pods(pods []observe.Pod) {
	var row strings.Builder
	for _, pod := range pods {
		tags := pod.Containers[app].Tag
		if proxy, injected := pod.Containers[sidecar]; injected {
			tags += "/" + proxy.Tag
		}
		if pod.Down() {
			row.WriteString(v.style(yellow, "("+tags+")"))
		} else {
			row.WriteString(" " + v.style(green, tags) + " ")
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending == v.shown {
		time.AfterFunc(frameGap, func() { v.print("") })
	}
	v.pending = strings.TrimRight(row.String(), " ")
}

func wrap(text, indent string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < textWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+indent)
}
