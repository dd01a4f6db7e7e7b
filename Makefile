# A front for CMake and Ninja. Each target installs the Debian packages that it lacks.
BUILD ?= build

.PHONY: all demo test bench lint format clean

all:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
	@ninja -C $(BUILD)

demo: all
	@examples/demo $(BUILD)/ensue

test: all
	@scripts/install-packages test
	$(BUILD)/csv_scan_test
	ENSUE=$(BUILD)/ensue python3 tests/run.py $(TESTS)

bench: all
	@scripts/install-packages test
	python3 bench/run.py --build $(BUILD) $(ROWS)

lint: all
	@scripts/install-packages lint
	scripts/lint $(BUILD)

format:
	@scripts/install-packages lint
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
