# One repository in many languages, with look-alike file names, and paths as they are once deployed.
demo: false
modes: rules
commits:
  - message: Import the depot
    write:
      backend/src/main/java/com/depot/routes/Planner.java: |
        package com.depot.routes;

        public class Planner {
            int stops(Route route) { return route.stops.size(); }

            Stop firstStop(Route route) {
                return route.stops.get(0);
            }
        }
      backend/src/main/java/com/depot/shifts/Planner.java: |
        package com.depot.shifts;

        public class Planner {
            int hours(Shift shift) { return shift.end - shift.start; }

            Driver firstDriver(Shift shift) {
                return shift.drivers.get(0);
            }
        }
      web/src/map/index.ts: |
        export function centreOf(pins: Pin[]): Point {
          return pins[0].position;
        }
      web/src/list/index.ts: |
        export function sortPins(pins: Pin[]): Pin[] {
          return pins.sort((a, b) => a.eta - b.eta);
        }
      scale/src/tare.rs: |
        pub fn net_weight(gross: u32, tare: u32) -> u32 {
            gross - tare
        }
      firmware/belt.c: |
        int belt_speed(int load) { return load > 40 ? 1 : 3; }

        void conveyor_emergency_stop(struct belt *belt) {
            belt->brake_delay_ms = 4000;
        }
      portal/app/models/pallet.rb: |
        class Pallet
          def height
            layers.sum(&:height)
          end
        end
      tools/manifest.py: |
        def read_manifest(path):
            return open(path).read().splitlines()
      tests/test_manifest.py: |
        def test_read_manifest_fails_on_umlauts():
            assert read_manifest("manifest.txt")
cases:
  java-package:
    about: The package tells two files of one name apart.
    ticket:
      subject: Planning crashes
      text: |
        java.lang.IndexOutOfBoundsException: Index 0 out of bounds for length 0
        	at java.base/java.util.ArrayList.get(ArrayList.java:427)
        	at com.depot.shifts.Planner.firstDriver(Planner.java:7)
    expect:
      report:
        locations.0.path: backend/src/main/java/com/depot/shifts/Planner.java
        locations.0.function: { has: firstDriver }
        locations.0.line: 7
  bundler:
    about: A webpack path, among several files called index.ts.
    ticket:
      subject: The page is blank
      text: |
        TypeError: Cannot read properties of undefined (reading 'position')
            at centreOf (webpack://depot/./src/map/index.ts:2:18)
    expect:
      report: { locations.0.path: web/src/map/index.ts, locations.0.function: centreOf }
  rust-crate:
    about: A path from the root of a crate that is not the root of the repository.
    ticket:
      subject: The scale crashes
      text: |
        thread 'main' panicked at src/tare.rs:2:5:
        attempt to subtract with overflow
    expect:
      report: { locations.0.path: scale/src/tare.rs, locations.0.function: net_weight }
  windows:
    about: A Windows path, and the code rather than its test.
    ticket:
      subject: Reading a manifest fails on umlauts
      text: |
        Traceback (most recent call last):
          File "D:\Depot\tools\manifest.py", line 2, in read_manifest
        UnicodeDecodeError: 'charmap' codec can't decode byte 0x81
    expect:
      report: { locations.0.path: tools/manifest.py, locations.0.confidence: { at_least: 0.5 } }
  c-from-words:
    about: No trace, only a description.
    ticket:
      subject: Conveyor emergency stop brakes too late
      text: After pressing the emergency stop, the conveyor belt should brake at once. Instead there is a delay of four seconds.
    expect:
      report: { locations.0.path: firmware/belt.c, locations.0.function: conveyor_emergency_stop }
  unparsed-language:
    about: A language with no parser is still ranked.
    ticket:
      subject: Pallet page fails
      text: "/srv/portal/app/models/pallet.rb:3:in 'Pallet#height': nil can't be coerced into Integer (TypeError)"
    expect:
      report: { locations.0.path: portal/app/models/pallet.rb }
  another-repository:
    about: The fault is in the second of two repositories.
    repos:
      handheld:
        commits:
          - message: Scan barcodes
            write:
              scan/ean.go: |
                package scan

                func CheckDigit(code string) byte {
                	return code[12]
                }
    ticket:
      subject: The handheld crashes on short barcodes
      text: |
        panic: runtime error: index out of range [12] with length 8

        goroutine 1 [running]:
        depot.example/handheld/scan.CheckDigit(...)
        	/build/scan/ean.go:4
    expect:
      report: { locations.0.repo: handheld, locations.0.path: scan/ean.go }
