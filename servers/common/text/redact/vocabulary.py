"""What words look like. Written by `python -m evals.fit.vocabulary`; do not edit."""

# The bits that a letter costs after another, as a hexadecimal digit. Rows and columns: a word's edge, then a to z.
PAIR_BITS = """
c45344455477545548434655888
58544875a5c7353b5a343667759
33776376946c36847c5573aca6c
4385837935a458a27c57347b97c
14675277a39968748c65859987c
2574466797cb55375733596858b
3376734992c846838c5654cca6c
158773a544cc67556c45758ac99
33ac7299a3cc77927a5745a8c8c
65544555acc844236a543b5b7c6
436742699999796349929399999
247862b793bb58568bb356b68bb
3488527a93a83bb37c855579b4b
335972c7a4c865843a95658ac8c
35a44463c5a779657c94366b87c
46654866c68654254c3554647ba
43a7738865ba37934c3645ba94c
399997999999599999595099999
33866276a4c675538c654678c5c
2595938b5497788559843587a7c
2486827b43ab68a47c4555c786a
55545475c4c9443c4c333ccc8a9
43c69187c3ccc7c5cc93779c7cc
238983cc439c6c43cc44ccc68cc
24b4737b84bb768838763b8b67b
187995c9c67c65555c9438c7c87
439791996499696499649499955
""".split()  # noqa: SIM905

COMMON_WORDS = """
ability able about above absolute accept acceptable accepted accepting accepts access accessibility accessible according
account accuracy achieve across action actionable actions active actual actually add added adding addition additional
address addresses adds admin advance affect affected affects after again against ago al algorithm alignment all allow
allowed allows along already also alternative alternatives always am among amount an analysis and annotation annotations
another answered any anymore anyone anything anyway api app appear appears application applied applies apply applying
approach approaches appropriate apps arbitrary archive are area args argument arguments around array arrays arrive arrow
aruco as ask asked assign assist assistance assuming async at attach attached attachment attempt attempting attribute
authentication auto automatically available avoid aware away awesome axes axis back backend background backticks backup
backward backwards bad bank bar bare base based basic basically batch batched be because become becomes been before
beginning behave behavior behaviour being below benefit benefits best better between bgsegm big bigger binary
bioinspired bit bitcoin bitcoind blank block blockchain blocks body boilerplate bonus boolean both bottom bound box
branch brand break breaks broadcast browser browsers buffer bug bugs build building built bus but button buttons by
cache cached calculate calculated calculating calculation call callback callbacks called calling calls came camera can
cannot capture card care case cases cast cause caused causes causing ccalib cell center certain chain change changed
changes changing char character characters chat check checked checking checkpoint checks checksum child children choice
choose chrome chunks clang class classes clean clear clearly click client clients clone close closed closest closure
cmake code codebase coding coins collect color colors column combination combine come comes coming command commands
comment comments commit common communicating community company compare compared comparing comparison compatibility
compatible compilation compile compiled compiler compiling complete completely complex complexity component components
compress compression compute computed computer concern concise condition config configuration configure conflict
confused confusing confusion connect connection connections consider considered considering consistency consistent
console const constant contain container containing contains content contents context contribute contributing control
convenient conversion convert converted converting convey cookie coordinate coordinates copy core correct correctly
corresponding corresponds cost could count couple course coverage covered cpu create created createwallet creating
creation cuda cudaarithm cudabgsegm cudacodec cudafilters cudaimgproc cudalegacy cudaobjdetect cudaoptflow cudastereo
cudawarping cudev curious current currently cursor custom data database dataset datasets date day dayjs de debug
debugger debugging decide declared deep default defaults define defined defining definition delay deliberately demo
depend dependencies dependency dependent depending depends deprecated depth describe described description descriptor
design desktop detail details detect detected detection detects determine dev develop developer developers development
device devices devtools diagnose dictionary did die diff difference different difficult dimension dimensions direct
directed directly directory disable disabled discuss discussed discussion disk dispatch display displayed displays
distribution django dlopen dnn do docker docs document documentation documented does doing domain done dont dot double
down download downloaded dpm draw drop drops due duplicate duplicates duration during dynamic each earlier early easier
easiest easily easy editing editor editors effect efficiently either el element elements else email empty en enable
enabled enabling encountered end ends enough ensure enter entire entry environment epoch equal error errors especially
essentially est et evaluate even event events eventually every everyone everything exact exactly example examples
exception execute executed executing execution exist existing exists expand expect expected expects experience explain
explanation explanations explicitly export exported expression expressions extend extends extension extensions external
extra extract face facing fact fail failed failing fails failure fallback false familiar far fast faster feature
features fee feedback feel feels fence few field fields figure file filed filename files filled filter final find fine
first fit fix fixed fixes flag flags flann float flow flush focus folder follow following for force forces form format
formatted formatter formatting forward forwarding found frame framework free freetype freeze from frustrated full fully
function functional functionality functions funds further future fuzzy gapi gcc general generate generated generates
generation generic get gets getting gist git github give given gives giving global go goes going gone good got gpu
gracefully graph graphical great greatly group guaranteed guidance guide guidelines guys had half handle handled handler
handling handy happen happened happening happens happy hard hardware has have having hdf he header headers height help
helpful helping helps her here hfs hidden hide high higher highgui hint hints history hit hold hook hooks host hosting
hour hours how however html huge icon id idea ideal ideas identical identify if ignore ignored ignores image images
imgcodecs imgproc immediately impact impl implement implementation implemented implementing import important importing
impossible improve improved in include included includes including incompatible incomplete inconsistent incorrect
incorrectly increasing indeed index indicate indices individuals inference info information initial initialize inline
input inputs inside inspect install installation installed instance instances instead instructions int integer integrate
integration intended interested interesting interface internal interval into introduce introduced invalid invoice
involves is issue issues it item items iterations its itself java job julia just keep keeping keras kernel key
keybinding keys keyword kind kinds know knowledge known knows la label labels language large larger last later latest
latter launch layer layers le lead leads learning least leave leaving left legacy length less let level levels lib
libraries library libs license light like likely limit limited line lines link linked linking links linpack list listed
listener little live load loaded loading loads local locally location log logged logging logic logs long longer look
looked looking looks lookup loop loops los lose loss lost lot love low lower machine made main maintain maintainers make
makes making manner manually many map mapping marked master match matches matching matlab matrix matter maximum may
maybe mcc me mean means meant mechanism media member memory mempool memtest mention mentioned menu merge merged message
messages met method methods metrics might migrations mind mine minimal minimum mining minutes missing ml mobile mode
model models modern modified modify modifying module modules moment month more most mostly motivation mouse move moved
moves moving much multiple multiplying must my myself name named names namespace native navigate necessary need needed
needs negative neither nested netron network never new next nice no node nodes non none normal normally not note
notebook notes nothing notification notifies now npm null number numbers numpy nur objdetect object objects observe
observing obtain obtained obvious occur occurred occurs odd of off offer offers offset often ok old on onboarding once
one ones online only onnx onto op open opencv opening opens operating operation operations operator opinion opposed ops
opt optflow optimized option optional options or order ordering orders original os other others otherwise our out output
outputs outside over overflow ovis own owner package packages page pages paid panel para parallel parameter parameters
parent parse parsing part partially particular pass passed passes passing password paste pastebin patch path paths
pattern patterns pay payment peer peers people per perfectly perform performance performed performing perhaps period
permissions permitted phone photo pick piece pip pipeline place placed platform please plot plugin point pointer points
policy pops port position possibility possible possibly posted potentially pour practice precision preferred prefix
present preserve press pretty prevent previous previously print printed printer printing prior private probably problem
problems process processed processing produce produced produces product production profile program project projects
prompt proper properly properties property proposed props protocol provide provided provider provides providing public
publisher pull purpose purposes put python quality que query question questions quick quickly quite raise raised raises
ran random range rapid rate rather react read readable reader reading reads real really reason reasonable reasons
receive received receiving recent recently recommended record records recreate red redirected reduce refer reference
references refused reg regardless regex registered regression regular rejected related relative release released
releases relevant reliably rely remaining remains remote remove removed removing render rendered renderer rendering
renders repeated replace replaced replacement repo report reported reporter reporting reports repository representation
repro reproduce reproduced reproducer reproduces reproducible reproduction request requested requests require required
requirement requires reset resolution resolve resolved resources respect respond response responses restart result
resulting results retry return returned returning returns rgbd rid right ripgrep root route row rows rpc rule run
running runs runtime said saliency same sample samples save saved saving say says scale scenario scope screen screenshot
screenshots script scripts scroll search searched second seconds secret section security see seeing seem seemed seems
seen segmentation select selected selection send sending sense sent separate sequence serialization series server
service services session set sets setting settings setup several shape share shared shell short shot should show showing
shown shows shut side sign signature signed significant signing silently similar simple simply since single site sites
situation size skip skipped slow slower small snippet so software solution solutions solve solved solving some someone
something sometime sometimes somewhat somewhere soon sort sorted sounds source space special specific specifically
specification specified specify spend spent sphinx split spot stable stack standard start started starting starts
startup state statement static status stay stays step steps stereo still stitching stock stop storage store stored
strange strategy stream string strings structure stuck style subdirectory submission submit submitting subsequent
succeeds success successful successfully such sufficient suggest suggestion suggestions summary super superres support
supported supports supposed sur sure switch switched symbols sympy sync syntax system systems tab table tables tabs tag
take takes target targets task team technical tell template temporary tensor tensorflow tensors terminal terms test
tested testing testnet tests text tf tflite than thanks that the their them themselves then there therefore these they
thing things think thinking this those though thought thoughts thousands thread three through throw throwing thrown
throws thus ticket time times timestamp to today together token too took tool toolbar tools top total traceback
tracebacks track tracker tracking train training transaction transactions treated tree tried tries trigger triple true
try trying ts turn turned tutorial twice two type typed types typing ubuntu unable unclear und undefined under
underlying understand understanding une unexpected unexpectedly unfortunately unique unit unknown unless unnecessary
unsigned unstable until up update updated updates updating upgrade upgrading us usage use used useful user users uses
using usual valid validation value values variable variables variety various vector verify version versions very via
video videoio videos videostab view virtual void vs vscode wait waiting wallet wallets want wanted wants warn warning
warnings was way ways we web website week weeks weights weird well went were what whatever when whenever where whether
which while who whole why width wiki will willing window windows with within without wondering work workaround worked
worker working works worse worth would wrap wrapped wrapper wrapping write writing written wrong xarray ximgproc
xobjdetect yarn year years yellow yet you your zero
""".split()  # noqa: SIM905
