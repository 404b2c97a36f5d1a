package text

import (
	"slices"
	"strings"
)

// maxComparedLength bounds the words compared, since the time grows with the square of their length.
const maxComparedLength = 128

// Nearest returns the candidates, closest spelling first.
func Nearest(word string, candidates []string) []string {
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		distances[candidate] = Distance(word, candidate)
	}
	sorted := slices.Clone(candidates)
	slices.SortStableFunc(sorted, func(a, b string) int { return distances[a] - distances[b] })
	return sorted
}

// Distance is the number of characters to add, remove or change to turn a into b, ignoring case.
func Distance(a, b string) int {
	from, to := []rune(strings.ToLower(Truncate(a, maxComparedLength))), []rune(strings.ToLower(Truncate(b, maxComparedLength)))
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for i := range from {
		diagonal := row[0]
		row[0] = i + 1
		for j := range to {
			changed := diagonal
			if from[i] != to[j] {
				changed++
			}
			diagonal, row[j+1] = row[j+1], min(changed, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}
