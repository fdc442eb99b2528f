package exercise_test

import (
	"fmt"

	"cfrlab/lib/exercise"
)

func ExampleCheck() {
	fmt.Println(exercise.Check("3.1", exercise.Blank))
	fmt.Println(exercise.Check("3.1", 4))
	fmt.Println(exercise.Check("3.1", "a quarter"))
	fmt.Println(exercise.Check("3.1", 0.25))
	// Output:
	// Exercise 3.1: put your answer in place of exercise.Blank, and run the cell.
	// Exercise 3.1: ✗ not yet. Your answer is 4. Divide by the error of doing nothing.
	// Exercise 3.1: the answer must be a number, but it is the string "a quarter".
	// Exercise 3.1: ✓ right.
}
