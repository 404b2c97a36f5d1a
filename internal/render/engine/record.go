package engine

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
)

// recordSize estimates Helm's record of a release: the chart without its subcharts, the values and the
// rendered text, compressed and in base64. It returns 0 for one that is sure to fit in a Secret.
func (p *Program) recordSize(files []renderedFile, j *Job) int {
	chart, rest := 0, len(j.Values)
	for _, file := range slices.Concat(p.chart.Templates, p.chart.Files) {
		chart += len(file.Data)
	}
	for _, file := range files {
		rest += len(file.text)
	}
	encoded := base64.StdEncoding.EncodedLen
	if encoded(encoded(chart+len(p.chart.Schema))+rest) < render.Mebibyte {
		return 0
	}
	if p.packedSize == 0 {
		p.packedSize = packedChartSize(p.chart)
	}
	if encoded(p.packedSize+rest) < render.Mebibyte {
		return 0
	}
	return encoded(p.packedSize + packedSize(func(out io.Writer) {
		_, _ = out.Write(j.Values)
		for _, file := range files {
			_, _ = io.WriteString(out, file.text)
		}
	}))
}

// packedChartSize compresses the files in base64, which is how the record's JSON holds them.
func packedChartSize(c *helmchart.Chart) int {
	return packedSize(func(out io.Writer) {
		_, _ = io.WriteString(out, base64.StdEncoding.EncodeToString(c.Schema))
		for _, file := range slices.Concat(c.Templates, c.Files) {
			_, _ = io.WriteString(out, base64.StdEncoding.EncodeToString(file.Data))
		}
	})
}

// packedSize writes only to a counter, so no write fails.
func packedSize(write func(io.Writer)) int {
	var size counter
	packer := gzip.NewWriter(&size)
	write(packer)
	_ = packer.Close()
	return int(size)
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
