package results

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// InfluenceFile keeps each test image's influence on each distance, from which paired intervals are worked out.
//
// It has two tensors: "influence", float32 [rows, N], and "distance", float64 [rows]. The rows are those of
// results.csv, sorted by model, seed, intervention, c, value, corruption and severity,
// so that file may be in any order. The distances show that the two files belong together.
// The metadata has the version, as "format".
const InfluenceFile = "influence.safetensors"

const (
	influenceFormat = "1"
	// distanceTolerance allows for a results.csv that a spreadsheet has saved with fewer digits.
	distanceTolerance = 1e-5
)

// HasInfluence reports whether every row has each test image's influence. A folder of the first release has none.
func (s *Study) HasInfluence() bool {
	return !slices.ContainsFunc(s.Rows, func(r Row) bool { return len(r.Influence) != s.N })
}

// EncodeInfluence returns the content of the [InfluenceFile].
func (s *Study) EncodeInfluence() ([]byte, error) {
	if !s.HasInfluence() {
		return nil, errors.New("the study's rows lack each image's influence")
	}
	var distances []float64
	influence := make([]float32, 0, len(s.Rows)*s.N)
	for _, r := range s.sortedRows() {
		distances = append(distances, r.Distance)
		influence = append(influence, r.Influence...)
	}
	distanceView, distanceErr := tensorView(safetensors.F64, distances, len(s.Rows))
	influenceView, influenceErr := tensorView(safetensors.F32, influence, len(s.Rows), s.N)
	if err := cmp.Or(distanceErr, influenceErr); err != nil {
		return nil, err
	}
	views := map[string]safetensors.TensorView{"distance": distanceView, "influence": influenceView}
	return safetensors.Serialize(views, map[string]string{"format": influenceFormat})
}

// decodeInfluence gives every row its influence. If it fails, it changes none.
func (s *Study) decodeInfluence(data []byte) error {
	_, header, headerErr := safetensors.ReadMetadata(data)
	file, fileErr := safetensors.Deserialize(data)
	if err := cmp.Or(headerErr, fileErr); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	if format := header.Metadata()["format"]; format != influenceFormat {
		return fmt.Errorf("it is in format %q, and this cfrlab reads only format %s", format, influenceFormat)
	}
	rows := s.sortedRows()
	distances := tensorValues[float64](file, "distance", len(rows))
	influence := tensorValues[float32](file, "influence", len(rows)*s.N)
	sameDistance := func(r *Row, distance float64) bool {
		return math.Abs(r.Distance-distance) <= distanceTolerance*math.Abs(distance)
	}
	if influence == nil || !slices.EqualFunc(rows, distances, sameDistance) {
		return errors.New("it is not of the rows in " + RowsFile)
	}
	for k, r := range rows {
		r.Influence = slices.Clip(influence[k*s.N : (k+1)*s.N])
	}
	return nil
}

func (s *Study) sortedRows() []*Row {
	rows := make([]*Row, len(s.Rows))
	for i := range s.Rows {
		rows[i] = &s.Rows[i]
	}
	slices.SortStableFunc(rows, func(a, b *Row) int {
		return cmp.Or(
			cmp.Compare(a.Model, b.Model), cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.Intervention, b.Intervention),
			cmp.Compare(a.C, b.C), cmp.Compare(a.Value, b.Value),
			cmp.Compare(a.Corruption, b.Corruption), cmp.Compare(a.Severity, b.Severity))
	})
	return rows
}

func tensorView(dtype safetensors.DType, values any, shape ...int) (safetensors.TensorView, error) {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		return safetensors.TensorView{}, err
	}
	var dimensions []uint64
	for _, length := range shape {
		dimensions = append(dimensions, uint64(length))
	}
	return safetensors.NewTensorView(dtype, dimensions, data)
}

// tensorValues returns nil unless the file has a tensor of that name and size.
func tensorValues[T float32 | float64](file safetensors.SafeTensors, name string, count int) []T {
	view, _ := file.Tensor(name)
	if len(view.Data()) != count*binary.Size(T(0)) {
		return nil
	}
	values := make([]T, count)
	_, _ = binary.Decode(view.Data(), binary.LittleEndian, values) // the sizes agree
	return values
}
