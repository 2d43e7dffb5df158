package mil

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// token is a punctuation mark, which stands for itself, or one of the constants below.
type token byte

const (
	tokEOF token = iota
	tokName
	tokNumber
	tokString
	tokArrow
	tokIllegal
	tokFailed // what the parser sees from a syntax error until it recovers
)

// scanner holds one token of src at a time. Every text it hands out is a substring of src.
type scanner struct {
	src       string
	tok       token
	start     int // of the token
	end       int
	line      int
	lineStart int
	comments  []Comment
}

var isNameByte = [256]bool{
	'0': true, true, true, true, true, true, true, true, true, true,
	'@': true, // MIL.proto allows it after the first character
	'A': true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true,
	'_': true,
	'a': true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true,
}

func isDigit(c byte) bool { return c-'0' < 10 }

func startsName(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }

func isName(text string) bool {
	return text != "" && startsName(text[0]) && nameEnd(text, 0) == len(text)
}

func (s *scanner) pos() Pos     { return Pos{s.line, s.start - s.lineStart + 1} }
func (s *scanner) text() string { return s.src[s.start:s.end] }

func (s *scanner) scan() {
	src := s.src
	for at := s.end; at < len(src); at++ {
		if src[at] == ' ' {
			continue
		}
		switch c := src[at]; c {
		case '\t', '\r', '\f', '\v':
		case '\n':
			s.line++
			s.lineStart = at + 1
		case '(', ')', '[', ']', '{', '}', '<', '>', ',', ';', '=', '?':
			s.tok, s.start, s.end = token(c), at, at+1
			return
		case '/':
			s.start = at
			if !s.skipComment() {
				return
			}
			at = s.end - 1
		default:
			s.start = at
			s.tok, s.end = longToken(src, at)
			return
		}
	}
	s.tok, s.start, s.end = tokEOF, len(src), len(src)
}

func longToken(src string, at int) (tok token, end int) {
	switch c := src[at]; {
	case startsName(c):
		return tokName, nameEnd(src, at)
	case c == '"':
		return stringEnd(src, at)
	case strings.HasPrefix(src[at:], "->"):
		return tokArrow, at + 2
	case isDigit(c) || c == '-' || c == '+' || c == '.':
		return tokNumber, numberEnd(src, at)
	}
	_, size := utf8.DecodeRuneInString(src[at:])
	return tokIllegal, at + size
}

func nameEnd(src string, at int) int {
	for i, c := range []byte(src[at:]) {
		if !isNameByte[c] {
			return at + i
		}
	}
	return len(src)
}

// numberEnd takes more than a valid number, so that "1.5f" is refused as one token.
func numberEnd(src string, at int) int {
	for at++; at < len(src); at++ {
		c := src[at]
		if isNameByte[c] || c == '.' {
			continue
		}
		if before := src[at-1] | 0x20; c != '-' && c != '+' || before != 'e' && before != 'p' {
			break
		}
	}
	return at
}

func stringEnd(src string, at int) (token, int) {
	for at++; at < len(src) && src[at] != '\n'; at++ {
		if src[at] == '"' {
			return tokString, at + 1
		}
		if src[at] == '\\' && at+1 < len(src) && src[at+1] != '\n' {
			at++
		}
	}
	return tokIllegal, at
}

// skipComment passes the comment at s.start. If there is none, it leaves an illegal token.
func (s *scanner) skipComment() bool {
	rest := s.src[s.start:]
	s.tok, s.end = tokIllegal, s.start+1
	var text string
	switch {
	case len(s.comments) == maxComments:
		s.end = len(s.src)
		return false
	case strings.HasPrefix(rest, "//"):
		text, _, _ = strings.Cut(rest, "\n")
	case strings.HasPrefix(rest, "/*"):
		inner, _, closed := strings.Cut(rest[2:], "*/")
		if !closed {
			s.end = len(s.src)
			return false
		}
		text = rest[:len(inner)+4]
	default:
		return false
	}
	s.comments = append(s.comments, Comment{s.pos(), strings.TrimRight(text, " \t\r")})
	s.end = s.start + len(text)
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		s.line += strings.Count(text, "\n")
		s.lineStart = s.start + last + 1
	}
	return true
}

// peek returns the token after this one.
func (s *scanner) peek() token {
	ahead := *s
	ahead.scan()
	return ahead.tok
}

// describe names the token in an error message.
func (s *scanner) describe() string {
	switch text := s.text(); {
	case s.tok == tokEOF:
		return "the end of the file"
	case s.tok != tokIllegal:
		return quote(text)
	case text[0] == '"':
		return "a string with no closing quote"
	case text[0] == '/' && len(s.comments) == maxComments:
		return "a comment past the limit of " + strconv.Itoa(maxComments)
	case strings.HasPrefix(text, "/*"):
		return "a comment with no closing */"
	default:
		return "the character " + strconv.QuoteToASCII(text)
	}
}

// quote makes text from a file safe and short enough for a message.
func quote(text string) string {
	const longest = 80
	if len(text) > longest {
		return strconv.Quote(text[:longest]) + "..."
	}
	return strconv.Quote(text)
}

// unquote decodes a string token. An escape it does not know keeps its backslash.
func unquote(text string) string {
	text = text[1 : len(text)-1]
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	var out []byte
	for text != "" {
		r, multibyte, rest, err := strconv.UnquoteChar(text, '"')
		switch {
		case text[0] != '\\' || err != nil:
			out, rest = append(out, text[0]), text[1:]
		case multibyte:
			out = utf8.AppendRune(out, r)
		default:
			out = append(out, byte(r))
		}
		text = rest
	}
	return string(out)
}
