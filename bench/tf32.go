package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"

	"cfrlab/internal/device"
	"cfrlab/internal/xlaplugin"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// product matches a convolution or a matrix product in StableHLO's text.
// Its groups are the result's name, the operation, the two factors, its attributes, and the factors' types.
var product = regexp.MustCompile(`%(\w+) = ("stablehlo\.(?:convolution|dot_general)")\((%\w+), (%\w+)\)` +
	`((?s:.*?)) : \((tensor<\w+>), (tensor<\w+>)\)`)

// roundFactors rounds the factors of every product to TF32's 8 bits of exponent and 10 of mantissa.
func roundFactors(program, _ []byte) []byte {
	return product.ReplaceAll(program, []byte(`%left$1 = stablehlo.reduce_precision $3, format = e8m10 : $6
		%right$1 = stablehlo.reduce_precision $4, format = e8m10 : $7
		%$1 = $2(%left$1, %right$1)$5 : ($6, $7)`))
}

// emulateTF32 measures one trained model on Inception's features, in float32 and in emulated TF32.
func emulateTF32() string {
	dir := must(os.MkdirTemp("", "cfrlab-bench"))
	defer func() { _ = os.RemoveAll(dir) }()
	saved := filepath.Join(dir, "model")
	must(0, study.Save(ctx, must(models.Train(ctx, models.Config{Data: data})), saved))
	rounding := must(xlaplugin.Device{Plugin: must(device.LoadCPU(ctx)), Edit: roundFactors}.Open())

	measureOn := func(on backend.Name) []results.Row {
		return must(study.Run(ctx, study.Config{
			Train:       models.Config{Data: data, Backend: backend.OnCPU()},
			Own:         []models.Generator{must(models.Open(ctx, models.Saved{Dir: saved, Backend: on}))},
			Features:    must(features.OpenInception(ctx, "", on)),
			Images:      50,
			Corruptions: must(corrupt.Named("gaussian_noise", "fog", "jpeg_compression")),
			Severities:  []int{3},
		})).Rows
	}
	exact := measureOn(backend.OnCPU())
	rounded := measureOn(backend.Name(device.Offer("TF32, emulated", rounding)))

	text := "| intervention | corruption | float32 | TF32 | change |\n|---|---|---|---|---|\n"
	var changes []float64
	for i, row := range exact {
		change := 100 * (rounded[i].Distance/row.Distance - 1)
		changes = append(changes, math.Abs(change))
		text += fmt.Sprintf("| %s | %s | %.5g | %.5g | %+.2f%% |\n",
			row.Intervention, row.Corruption, row.Distance, rounded[i].Distance, change)
	}
	return text + fmt.Sprintf("\nThe median change is %.2f%%.\n", margin.Median(changes))
}
