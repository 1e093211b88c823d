# Each language's trace, most of them damaged as they are on the way into a ticket.
demo: false
without: [git, sentry]
modes: rules
ticket: { subject: It crashes }
expect:
  report: { kind: bug }
cases:
  python-quoted:
    about: A chained Python trace, quoted twice by mail clients.
    ticket:
      text: |
        Forwarding what our admin sent.

        > > Traceback (most recent call last):
        > >   File "/srv/shop/stock.py", line 41, in reserve
        > >     level = LEVELS[sku]
        > > KeyError: 'B-77'
        > >
        > > The above exception was the direct cause of the following exception:
        > >
        > > Traceback (most recent call last):
        > >   File "/srv/shop/orders.py", line 18, in place
        > >     reserve(sku)
        > >   File "/srv/shop/stock.py", line 43, in reserve
        > >     raise OutOfStock(sku) from error
        > > shop.errors.OutOfStock: B-77
    expect:
      report:
        errors.0.type: shop.errors.OutOfStock
        errors.0.frames.*.line: [43, 18]
        errors.0.cause.type: KeyError
  python-in-json:
    about: A Python trace escaped inside a JSON log line.
    ticket:
      text: |
        {"level": "error", "exc_info": "Traceback (most recent call last):\n  File \"/app/sync.py\", line 9, in pull\n    page = fetch(cursor)\n  File \"/app/client.py\", line 27, in fetch\n    raise TimeoutError(\"no answer\")\nTimeoutError: no answer"}
    expect:
      report: { errors.0.type: TimeoutError, errors.0.frames.*.function: [fetch, pull] }
  python-on-windows:
    about: Windows paths and line ends, with a user's name in the path.
    ticket:
      text: "Traceback (most recent call last):\r\n  File \"C:\\Users\\gwhitlock\\shop\\till.py\", line 12, in open_drawer\r\n    port.write(KICK)\r\nPermissionError: [WinError 5] Access is denied\r\n"
    expect:
      report: { errors.0.type: PermissionError, errors.0.frames.0.file: { has: till.py }, errors.0.frames.0.line: 12 }
      never: { anywhere: gwhitlock }
  java-in-container-log:
    about: A Java trace with a cause, behind Docker Compose's prefixes.
    ticket:
      text: |
        api-1  | java.lang.IllegalStateException: ledger is closed
        api-1  | 	at com.shop.ledger.Journal.post(Journal.java:88)
        api-1  | 	at com.shop.api.PostingResource.create(PostingResource.java:41)
        api-1  | Caused by: java.sql.SQLException: connection refused
        api-1  | 	at com.shop.db.Pool.borrow(Pool.java:130)
        api-1  | 	... 2 more
    expect:
      report:
        errors.0.type: java.lang.IllegalStateException
        errors.0.frames.*.line: [88, 41]
        errors.0.cause.type: java.sql.SQLException
  kotlin-in-logcat:
    about: An Android crash, as logcat prints it.
    ticket:
      text: |
        11-30 09:14:02.118  4410  4410 E AndroidRuntime: FATAL EXCEPTION: main
        11-30 09:14:02.118  4410  4410 E AndroidRuntime: kotlin.UninitializedPropertyAccessException: lateinit property cart has not been initialized
        11-30 09:14:02.118  4410  4410 E AndroidRuntime: 	at com.shop.app.CheckoutFragment.onResume(CheckoutFragment.kt:57)
        11-30 09:14:02.118  4410  4410 E AndroidRuntime: 	at android.app.Activity.performResume(Activity.java:8135)
    expect:
      report:
        errors.0.type: kotlin.UninitializedPropertyAccessException
        errors.0.frames.0.file: { has: CheckoutFragment.kt }
        errors.0.frames.0.line: 57
  node-in-colour:
    about: A Node trace with the terminal's colour codes left in.
    ticket:
      text: "\e[31mRangeError: Invalid time value\e[39m\n\e[90m    at Date.toISOString (<anonymous>)\e[39m\n    at stamp (/app/lib/receipt.js:14:22)\n    at async print (/app/lib/printer.js:60:5)\n"
    expect:
      report: { errors.0.type: RangeError, errors.0.message: Invalid time value, errors.0.frames.*.line: { has: [14, 60] } }
  firefox:
    about: A browser's trace, in Firefox's form.
    ticket:
      text: |
        TypeError: basket.items is undefined
        total@https://shop.example/assets/basket.js:31:9
        render@https://shop.example/assets/page.js:112:17
    expect:
      report: { errors.0.type: TypeError, errors.0.frames.*.function: [total, render] }
  go-in-journal:
    about: A Go panic behind systemd's prefixes.
    ticket:
      text: |
        Nov 30 09:14:02 till-3 scanner[812]: panic: runtime error: index out of range [3] with length 3
        Nov 30 09:14:02 till-3 scanner[812]: goroutine 7 [running]:
        Nov 30 09:14:02 till-3 scanner[812]: shop/barcode.checkDigit({0xc000012345, 0x3})
        Nov 30 09:14:02 till-3 scanner[812]: 	/src/barcode/ean.go:22 +0x1d
        Nov 30 09:14:02 till-3 scanner[812]: main.scan()
        Nov 30 09:14:02 till-3 scanner[812]: 	/src/main.go:48 +0x65
    expect:
      report: { errors.0.type: panic, errors.0.frames.*.file: [/src/barcode/ean.go, /src/main.go] }
  ruby-in-markdown:
    about: A Ruby trace in a code fence.
    ticket:
      text: |
        ```ruby
        /var/www/app/models/voucher.rb:19:in 'Voucher#redeem': undefined method 'balance' for nil (NoMethodError)
        	from /var/www/app/controllers/vouchers_controller.rb:8:in 'VouchersController#update'
        ```
    expect:
      report: { errors.0.type: NoMethodError, errors.0.frames.*.line: [19, 8] }
  dotnet:
    about: A .NET trace with an inner exception.
    ticket:
      text: |
        System.InvalidOperationException: The label could not be printed.
         ---> System.FormatException: Input string was not in a correct format.
           at Shop.Labels.Weight.Parse(String text) in C:\build\Labels\Weight.cs:line 23
           --- End of inner exception stack trace ---
           at Shop.Labels.Printer.Print(Parcel parcel) in C:\build\Labels\Printer.cs:line 71
    expect:
      report:
        errors.0.type: System.InvalidOperationException
        errors.0.frames.0.line: 71
        errors.0.cause.type: System.FormatException
  php:
    about: A PHP fatal error from a web server's log.
    ticket:
      text: |
        [30-Nov-2026 09:14:02 UTC] PHP Fatal error:  Uncaught DivisionByZeroError: Division by zero in /var/www/src/Shipping.php:34
        Stack trace:
        #0 /var/www/src/Cart.php(90): Shop\Shipping->perItem(0)
        #1 {main}
          thrown in /var/www/src/Shipping.php on line 34
    expect:
      report: { errors.0.type: DivisionByZeroError, errors.0.frames.0.file: /var/www/src/Shipping.php, errors.0.frames.0.line: 34 }
  rust:
    about: A Rust panic.
    ticket:
      text: |
        thread 'main' panicked at src/rates.rs:52:37:
        called `Option::unwrap()` on a `None` value
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
    expect:
      report: { errors.0.type: panic, errors.0.frames.0.file: src/rates.rs, errors.0.frames.0.line: 52 }
  r:
    about: An R error with its calls.
    ticket:
      text: |
        Error in forecast_sales(weeks) : object 'season' not found
        Calls: main -> weekly_report -> forecast_sales
        Execution halted
    expect:
      report: { errors.0.message: { has: "object 'season' not found" }, errors.0.frames.0.function: forecast_sales }
