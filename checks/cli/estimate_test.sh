# shellcheck shell=bash
# Estimates of speed. checks/bench/estimates.sh compares them with a card.

test_an_estimate_names_each_kind_of_limit() {
    expect 0 cudalab estimate "$ROOT/checks/fixtures/limits.cu" --card H200 --json
    json '.card == "h200" and .timings == [] and (.kernels | length == 20 and .[0].name == "launch")'
    same "$(jq -c '[.kernels[] | select(.name != "padded" and .limited_by != (.name | gsub("_"; "-"))) | [.name, .limited_by]]' out)" '[]'
    jq '.kernels | group_by(.name) | map({(.[0].name): .}) | add' out >by_name && mv by_name out
    json '.bank_conflicts[0] | .lines[0].line == 28 and .registers > 8 and .occupancy == 1'
    json '.bank_conflicts[0].estimate_ms / .padded[0].estimate_ms | . > 10 and . < 32'
    # One thread's 2^25 additions take 4 cycles each at least, and it is alone in that.
    json '.uneven_work[0].estimate_ms | . > 67 and . < 2000'
    # 2112 blocks of 256 threads do 4096 multiply-adds each, on 132 x 128 lanes at 1.98 GHz. The longer loop is cut short.
    json '.fp32[0].estimate_ms / 0.0662 | . > 1 and . < 1.4'
    json '.fp32[1].estimate_ms / .fp32[0].estimate_ms | . > 90 and . < 110'
    json '.memory_bandwidth[0].memory_bytes / 268435456 | . > 0.9 and . <= 1.01'
}

test_what_a_few_blocks_do_not_show_is_estimated() {
    expect 0 cudalab estimate "$ROOT/checks/fixtures/sampling.cu" --card h200 --json
    jq '.kernels | group_by(.name) | map({(.[0].name): .}) | add' out >by_name && mv by_name out
    json '.strided | .[1].estimate_ms / .[0].estimate_ms | . > 16 and . < 32'
    # 65536 and then 8192 long warps do 16384 multiply-adds each, on 132 x 4 schedulers at 1.98 GHz.
    json '.rare[0].estimate_ms / 1.027 | . > 0.9 and . < 1.5'
    json '.rare[1].estimate_ms / 0.128 | . > 0.7 and . < 2'
    json '.shared_tickets[0].estimate_ms / 1.027 | . > 0.8 and . < 1.5'
    # So do 32768 warps, with from 1024 to 32768 each.
    json '.sloping[0].estimate_ms / 0.53 | . > 0.9 and . < 1.35'
    # 2000 trips to memory take 700 cycles each.
    json '.in_step[0].estimate_ms / 0.707 | . > 0.9 and . < 1.2'
    # The first search finds nothing, and the others stop a quarter of the way through.
    json '.leaving | (.[1].estimate_ms / .[0].estimate_ms | . > 0.2 and . < 0.3) and (.[0].lacks_data | not)'
    json '.leaving | .[2].memory_bytes / .[0].memory_bytes < 0.9'
    json '.swapping | .[0].estimate_ms > 1.15 * .[1].estimate_ms'
    json '.halves | .[1].estimate_ms / .[0].estimate_ms | . > 1.3 and . < 1.7'
    # Each of these sleeps for 100 microseconds.
    json '.sleeping[0].estimate_ms | . > 0.1 and . < 0.11'
    json '.late_wait[0].estimate_ms | . > 0.1 and . < 0.11'
    # The longer loop is cut short, and the 20 sleeps before it must not be scaled up with it.
    json '.late_loop | .[1].estimate_ms - .[0].estimate_ms | . > 0.19 and . < 0.21'
}

test_a_lock_makes_blocks_wait_and_a_probe_does_not() {
    cat >swaps.cu <<'END'
__global__ void probe(unsigned *table) {
  unsigned key = blockIdx.x * blockDim.x + threadIdx.x + 1, slot = key;
  while (atomicCAS(&table[slot], 0, key)) slot = (slot + 1) % (1 << 22);
  atomicAdd(&table[(1 << 22) + slot], 1);
}
__global__ void lock(unsigned *flag) {
  while (atomicCAS(flag, 0, 1)) {}
  atomicExch(flag, 0);
}
int main() {
  unsigned *table;
  cudaMalloc(&table, 32 << 20);
  cudaMemset(table, 0, 32 << 20);
  lock<<<4096, 1>>>(table);
  probe<<<4096, 256>>>(table);
  return cudaDeviceSynchronize();
}
END
    expect 0 cudalab estimate swaps.cu --card h200 --json
    json '.kernels | .[0].limited_by == "waiting-blocks" and .[1].limited_by != "waiting-blocks" and .[1].estimate_ms < 0.2'
}

test_lanes_that_update_one_address_take_turns() {
    cat >repeats.cu <<'END'
__global__ void add(int *counts, int lanes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll
  for (int k = 0; k < 16; k++)
    if (i % 16 < lanes) atomicAdd(&counts[i / 16 * 32 + k], i);
}
int main() {
  int *counts;
  cudaMalloc(&counts, 8 << 20);
  cudaMemset(counts, 0, 8 << 20);
  for (int lanes : {1, 16}) add<<<4096, 256>>>(counts, lanes);
  return cudaDeviceSynchronize();
}
END
    expect 0 cudalab estimate repeats.cu --card h200 --json
    json '.kernels | .[1].estimate_ms / .[0].estimate_ms | . > 3 and . < 16'
}

test_small_grids_of_many_sizes_share_estimates() {
    cat >waves.cu <<'END'
__global__ void wave(float *out) {
  float x = threadIdx.x;
#pragma unroll 32
  for (int i = 0; i < 4096; i++) x = x * x + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}
int main() {
  float *out;
  cudaMalloc(&out, 1 << 20);
  for (int blocks = 1; blocks <= 64; blocks++) wave<<<blocks, 32>>>(out);
  return cudaDeviceSynchronize();
}
END
    expect 0 cudalab estimate waves.cu --card h200 --json
    json '[.kernels[].estimate_ms] | length == 64 and max < 1.3 * min'
    json '.kernels | .[62].warp_instructions == .[61].warp_instructions and .[62].warp_instructions > 10 * .[3].warp_instructions'
}

# estimate_hardware CARD: leaves the times of each kernel's launches, by its name.
estimate_hardware() {
    expect 0 cudalab estimate "$ROOT/checks/fixtures/hardware.cu" -arch=sm_90a --card "$1" --json
    jq '.kernels | group_by(.name) | map({(.[0].name): map(.estimate_ms)}) | add' out >by_name
    mv out whole && mv by_name out
}

test_the_way_to_l2_is_estimated() {
    jq 'del(.merged_l2_gb_per_second)' "$ROOT/cards/h200.json" >plain.json
    estimate_hardware plain.json
    json '.together | .[0] / .[1] | . > 0.98 and . < 1.02'
    estimate_hardware h200
    # Requests for the same lines are merged, which gives 11000 GB/s for 7500.
    json '.together | .[0] / .[1] | . > 0.65 and . < 0.75'
    # A lap's 32 KB take 0.58 microseconds at an even share of L2. After a sleep of 0.5, they take 0.26 and a trip.
    json '.bursts | .[0] > 0.058 and .[1] > 0.076 and .[1] < 0.105'
    # Half the blocks would take half the time, if they still all waited for memory.
    json '.drifting | .[1] / .[0] | . > 0.15 and . < 0.3'
}

test_work_is_charged_to_the_units_that_do_it() {
    estimate_hardware h200
    # The shuffles alone take 0.02 ms, and do not wait for the products to read their operands.
    json '.beside_products | .[1] < 1.2 * .[0]'
    # A sum with a carry cannot be moved to the multiplier.
    json '.sums[0] < 0.75 * .carries[0]'
    json '.reciprocals[0] > 3 * .addresses[0]'
    json '.upper_word[0] < 0.6 * .both_words[0]'
    json '.lone_warp | .[0] < 1.1 * .[1]'
    mv whole out
    # Each of 4224 warps fills 512 bytes of registers 4096 times. That is no fault of the layout.
    json '.kernels[] | select(.name == "broadcast") | (.l1_passes / (4224 * 4096) | round) == 4 and .limited_by == "l1-and-shared-memory"'
    json '.kernels[] | select(.name == "skipping") | (.warp_instructions / (4224 * 1024) | round) == 4'
    # 16 MB cross the banks once.
    json '.kernels[] | select(.name == "copying") | .l1_passes == 131072'
    # The multiplier is busy, but not with floats.
    json '[.kernels[] | select(.name == "sums" or .name == "reciprocals") | .limited_by] == ["instructions", "instructions"]'
}

test_loads_that_ptxas_holds_back_wait_for_earlier_ones() {
    cat >held.cu <<'END'
template <int BLOCKS>
__global__ void __launch_bounds__(256, BLOCKS) sum(const float4 *in, float *out) {
  float sum = 0;
#pragma unroll 1
  for (int lap = 0; lap < 100; lap++, in += 16 * 32) {
#pragma unroll
    for (int k = 0; k < 16; k++) {
      float4 v = in[32 * k + threadIdx.x];
      sum += v.x * v.y + v.z * v.w;
    }
  }
  out[threadIdx.x] = sum;
}
int main() {
  float4 *in;
  cudaMalloc(&in, 2 << 20);
  cudaMemset(in, 0, 2 << 20);
  sum<1><<<1, 32>>>(in, (float *)in);
  sum<RESIDENT><<<1, 32>>>(in, (float *)in);
  return cudaDeviceSynchronize();
}
END
    # With all the registers that it wants, a lap is one trip to memory. With 40 or fewer, it must be at least two.
    expect 0 cudalab estimate held.cu -DRESIDENT=8 --card h200 --json
    json '.kernels | map(.estimate_ms) | .[0] < 0.085 and .[1] > 1.7 * .[0]'
    expect 0 cudalab estimate held.cu -DRESIDENT=6 --card rtx5070 --json
    json '.kernels | map(.estimate_ms) | .[1] > 1.5 * .[0]'
}

estimate_races() {
    local id
    for id in "$@"; do
        cudalab estimate "$id" --file "$ROOT"/solutions/*/"$id.cu" --card h200 --json | jq '{(.exercise): (.race | map({(.label): .estimate_ms}) | add)}'
    done | jq -s add >out
}

test_close_rungs_come_in_the_cards_order() {
    estimate_races gemm-warps attention-hopper gemm-persistent stencil-3d
    # The earlier rung's wide loads of a hold their registers for four steps, so it cannot load as far ahead.
    json '.["gemm-warps"] | .["gemm-registers"] > 1.03 * .["unsplit patches"] and .["unsplit patches"] > 1.05 * .solution'
    json '.["attention-hopper"] | .["one thing at a time"] > 1.02 * .solution'
    # The grid's middle cluster starts a band, so the sample must take the next to see what clusters share.
    json '.["gemm-persistent"] | .["a cluster for each patch"] / .solution | . > 1 and . < 1.15'
    json '.["stencil-3d"] | [.["solution", "a window of single floats", "that, and a shared tile", "a thread for each cell"]] | . == sort'
}

test_the_starter_races_if_its_results_are_right() {
    estimate_races gemm-warps coalesce grid-stride
    json '.["gemm-warps"] | .["the starter"] > 1.05 * .solution'
    # This one races already, as a rung.
    json '.coalesce | .["x down a column"] > 2 * .solution and (has("the starter") | not)'
    # This one is right only below the size of the benchmark.
    json '.["grid-stride"] | has("solution") and (has("the starter") | not)'
}

write_copy() {
    cat >copy.cu <<'END'
#include <cstdlib>
__global__ void copy(const float *in, float *out) { out[blockIdx.x * 256 + threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x]; }
int main(int, char **argv) {
  size_t n = atol(argv[1]);
  float *in, *out;
  cudaMalloc(&in, 4 * n);
  cudaMalloc(&out, 4 * n);
  copy<<<n / 256, 256>>>(in, out);
}
END
}

test_a_card_is_data() {
    write_copy
    local card
    for card in "$ROOT"/cards/*.json; do
        expect 0 cudalab estimate copy.cu --card "$(basename "$card" .json)" --json -- 200000000
        json ".kernels[0].estimate_ms * $(jq .memory_gb_per_second "$card") / 1600 | . > 0.95 and . < 1.8"
    done
    # As a Windows editor saves it.
    { printf '\xef\xbb\xbf' && jq '.memory_gb_per_second = 100 | .name = "Mine" | del(.median_error)' "$ROOT/cards/h200.json" | sed 's/$/\r/'; } >mine.json
    CUDALAB_CARD=mine.json expect 0 cudalab estimate copy.cu -- 200000000
    says 'Estimate for the Mine'
    says 'not been checked'
    says 'memory bandwidth'
    jq '.l2_mb = 0' "$ROOT/cards/h200.json" >bad.json
    expect 2 cudalab estimate copy.cu --card bad.json
    says 'l2_mb'
    echo '{"name": ' >bad.json
    expect 2 cudalab estimate copy.cu --card bad.json
    says 'bad.json, line'
    expect 2 cudalab estimate copy.cu --card a100
    says 'h100, h200'
}

test_a_pass_is_followed_by_an_estimate_that_earns_nothing() {
    solve vector-add
    expect 0 cudalab check vector-add --card t4
    [[ $(printed) == *'vector-add passed'*'Estimate for the Tesla T4'*'Nothing was timed'*'solution'*'ceiling'*'What limits'* ]]
    never_says 'Medal'
    never_says 'the starter'
    ! grep -rq 'median_ms\|best' cudalab-work/.cudalab || fail 'an estimate was stored as a timing'
    expect 0 cudalab check vector-add --no-timing
    never_says 'Estimate'
    expect 0 cudalab check vector-add --json
    json '.timings == [] and .benchmarks == [] and .medal == null'
    expect 0 cudalab profile vector-add
    says 'What limits'
    expect 0 cudalab estimate vector-add --json
    json '.exercise == "vector-add" and (.race | map({(.role): .estimate_ms}) | add | .yours > .solution and .solution > 0.9 * .ceiling)'
}

test_copies_launches_and_waits_are_estimated() {
    cat >streams.cu <<'END'
__global__ void tiny() {}
int main(int, char **argv) {
  const size_t BYTES = 32 << 20;
  char *host, *device;
  cudaStream_t streams[2];
  cudaMalloc(&device, 2 * BYTES);
  cudaMallocHost(&host, 2 * BYTES);
  for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
  if (*argv[1] == 'o' || *argv[1] == 's') {
    cudaMemcpyAsync(device, host, BYTES, cudaMemcpyDefault, streams[0]);
    cudaMemcpyAsync(host + BYTES, device + BYTES, BYTES, cudaMemcpyDefault, streams[*argv[1] == 'o']);
  }
  for (int i = 0; i < 100; i++) {
    tiny<<<1, 1>>>();
    if (*argv[1] == 'w') cudaDeviceSynchronize();
  }
}
END
    local way
    for way in plain waiting overlapped serial; do cudalab estimate streams.cu --json -- "$way" | jq "{$way: .estimate_ms}"; done | jq -s add >out
    # One copy takes 0.645 ms at 52 GB/s.
    json '.serial - .overlapped | . > 0.6 and . < 0.7'
    json '.waiting - .plain | . > 0.3 and . < 1'
}

test_what_cannot_be_estimated_is_named() {
    expect 3 cudalab estimate "$ROOT/checks/programs/correct/cublas_sgemm.cu" --json
    json '.status == "not-verified" and .estimate_ms == null and (.notes[0] | contains("cublasSgemm"))'
    echo '__global__ void k(int *p) { *p = 1; } int main() { k<<<1, 1>>>(nullptr); }' >fault.cu
    expect 3 cudalab estimate fault.cu --json
    json '.kernels[0] | .estimate_ms == null and .limited_by == null and .unknown == "it fails"'
    expect 3 cudalab estimate fault.cu -arch=sm_90 --card t4
    says 'needs sm_90'
    echo 'int main() { nothing; }' >broken.cu
    expect 1 cudalab estimate broken.cu --json
    json '.status == "compile-error" and .findings[0].line == 1'
}
