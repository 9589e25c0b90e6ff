package querytemplate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/util/strutil"
)

// mark brackets the number of a variable that is put in once it is known where in the query it lands.
const mark = "\x00"

type variable struct{ name, value string }

func hide(variables map[string]string) (shown map[string]string, held []variable) {
	plain := regexp.MustCompile(`^[\w.:-]*$`)
	shown = make(map[string]string, len(variables))
	for name, value := range variables {
		if shown[name] = value; !plain.MatchString(value) {
			shown[name], held = mark+strconv.Itoa(len(held))+mark, append(held, variable{name, value})
		}
	}
	return shown, held
}

// reveal puts the variables in, such that one within quotes cannot end them.
func reveal(query string, held []variable, trusted bool) (string, error) {
	var out strings.Builder
	var within byte
	for i, part := range strings.Split(query, mark) {
		if i%2 == 0 {
			out.WriteString(part)
			within = scan(part, within)
			continue
		}
		number, err := strconv.Atoi(part)
		if err != nil || number < 0 || number >= len(held) || out.Len() > maxQuery {
			return "", errLong
		}
		switch v := held[number]; {
		case within == '#':
		case within == '"' || within == '\'' || (within == '`' && !strings.Contains(v.value, "`")):
			out.WriteString(quoted(v.value, within))
		case within == 0 && trusted:
			out.WriteString(v.value)
			within = scan(v.value, within)
		default:
			return "", fmt.Errorf(
				"variable %s would be read as part of the query; it may only be a word or a number there",
				v.name,
			)
		}
	}
	return out.String(), nil
}

// scan returns the quote, or the # of the comment, that is open after text, or zero.
func scan(text string, within byte) byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case within == 0 && strings.IndexByte("\"'`#", c) >= 0:
			within = c
		case within == '#' && (c == '\n' || c == '\r'), within != '#' && c == within:
			within = 0
		case c == '\\' && (within == '"' || within == '\''):
			i++
		}
	}
	return within
}

// quoted leaves alone a value that its author has already escaped.
func quoted(value string, quote byte) string {
	if _, err := strutil.Unquote(string(quote) + value + string(quote)); err == nil {
		return value
	}
	return strings.NewReplacer(`\`, `\\`, "\n", `\n`, string(quote), `\`+string(quote)).Replace(value)
}
