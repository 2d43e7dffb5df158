package mil

import (
	"strings"
)

// resume uncovers the token at which the parser failed.
func (p *parser) resume() bool {
	if !p.abandoned {
		p.tok = p.held
	}
	return !p.abandoned
}

// suspend fails again, with no new error, so that an outer rule recovers.
func (p *parser) suspend() { p.held, p.tok = p.tok, tokFailed }

func (p *parser) atFunction() bool { return p.isKeyword("func") && p.peek() == tokName }

// skipToFunction reports whether it found another function to resume at.
func (p *parser) skipToFunction() bool {
	if !p.resume() {
		return false
	}
	for ; !p.atFunction(); p.scan() {
		if p.tok == tokEOF {
			p.suspend()
			return false
		}
	}
	return true
}

// skipToStatement passes the rest of the statement that began at offset start.
// The parser stays failed if the function ends first.
func (p *parser) skipToStatement(start int) {
	if !p.resume() {
		return
	}
	openBlocks := 0
	for previous := tokEOF; ; p.scan() {
		switch {
		case p.tok == tokEOF || p.atFunction():
			p.suspend()
			return
		case p.tok == '{' && previous == ')':
			openBlocks++
		case p.tok == '}' && p.peek() == tokArrow:
			if openBlocks--; openBlocks < 0 {
				return
			}
		case openBlocks > 0:
		case p.accept(';'), p.start > start && p.atDeclaration():
			return
		}
		previous = p.tok
	}
}

// atDeclaration reports whether the token is a type that begins a line.
func (p *parser) atDeclaration() bool {
	if p.tok != tokName || !isTypeName(p.text()) {
		return false
	}
	_, first := p.endOfLineBefore()
	return first && (p.peek() == '<' || p.peek() == tokName)
}

// endOfLineBefore returns the place just after the last text before this token,
// if the token is the first on its line.
func (p *parser) endOfLineBefore() (Pos, bool) {
	before := strings.TrimRight(p.src[:p.start], " \t\n")
	if len(before) >= p.lineStart {
		return Pos{}, false
	}
	line := p.line - strings.Count(p.src[len(before):p.start], "\n")
	return Pos{line, len(before) - strings.LastIndexByte(before, '\n')}, true
}
