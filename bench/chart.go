package main

import (
	"bytes"
	"fmt"
	"html"
	"strings"
)

// chart draws a group of bars for each workload. Each group has its own scale.
func chart(results []result, peers []string) []byte {
	const width, margin, barsLeft, longestBar, step = 720, 16, 190, 400, 22
	height := 2*margin + step + len(results)*(len(peers)+1)*step + (len(results)-1)*step/2
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="13" fill="#1f2933">`+"\n", width, height)
	svg.WriteString("<title>Seconds by workload</title>\n" + `<rect width="100%" height="100%" rx="8" fill="#fff"/>` + "\n")
	y := margin
	text := func(x float64, attributes, content string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" %s>%s</text>`+"\n", x, y+13, attributes, html.EscapeString(content))
	}
	text(margin, `fill="#616e7c"`, "Seconds, and how many times as long as gostream's. Shorter is better.")
	y += step
	for _, r := range results {
		text(margin, `font-weight="600"`, strings.ReplaceAll(r.title(), "`", ""))
		y += step
		slowest := 0.0
		for _, c := range r.costs {
			slowest = max(slowest, c.wall)
		}
		for _, peer := range peers {
			length, colour := longestBar*r.costs[peer].wall/slowest, "#9aa5b1"
			switch peer {
			case gostream:
				colour = "#0b7fab"
			case alone:
				colour = "#d9dee4"
			}
			text(barsLeft-8, `text-anchor="end"`, label(peer))
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="16" rx="2" fill="%s"/>`+"\n", barsLeft, y, length, colour)
			figures, _, _ := strings.Cut(r.cell(peer), ",")
			text(barsLeft+length+6, "", figures)
			y += step
		}
		y += step / 2
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
