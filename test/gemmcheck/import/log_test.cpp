// Log import. The sample lines follow the output of MKL 2026 and oneDNN 3.13, and the source code
// of the other tools, with different sizes.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "case/geometry.hpp"
#include "case/io/text.hpp"
#include "harness/cases.hpp"
#include "import/import.hpp"

namespace gemmcheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

CaseFile read_sample(const std::string& content) {
  return read_cases(TextFile("f", content));
}

std::string make_onednn_line(const std::string& tensors, const std::string& attributes,
                             const std::string& sizes) {
  return fmt::format(
      "onednn_verbose,v1,1712.5,primitive,exec,cpu,matmul,gemm:jit,undef,{},{},,{},0.1", tensors,
      attributes, sizes);
}

const std::string kRowMajor =
    "src:f32::blocked:ab::f0 wei:f32::blocked:ab::f0 dst:f32::blocked:ab::f0";

std::string make_ggml_line(const std::string& type, const std::string& parameters) {
  return fmt::format("  MUL_MAT(type_a={},type_b=f32,m=4,n=5,k=32,{}): \x1b[1;32mOK\x1b[0m", type,
                     parameters);
}

std::string make_cutlass_result(const std::string& kernel, const std::string& operands) {
  return fmt::format(
      "  OperationKind: gemm\n  Operation: cutlass_{}\n\n  Status: Success\n\n"
      "  Arguments: --gemm_kind=universal --m=4 --n=5 --k=32 {}  \\\n"
      "    --alpha=1 --beta=0 --split_k_slices=1 --batch_count=1 --accum=f32 --cta_m=128  \\\n\n"
      "  Bytes: 656  bytes",
      kernel, operands);
}

TEST(Log, ParsesEachToolFormat) {
  const std::string base_flags = "--m 4 --n 5 --k 32 --alpha 1 --beta 0 ";
  const std::string expert_flags =
      "--transa t --m 4 --n 1 --k 32 --alpha 1 --beta 0 --batch 2 --batch2 5 --experts 8 ";
  const std::string lds = "--lda 128 --ldb 128 --ldc 128 ";  // the defaults of rocblas-bench
  const std::pair<std::string, std::string> examples[] = {
      {"$ ./rocblas-bench -f gemm -m 4 -n 5 -k 32 --batch_count 9 -i 100 | tee -a out",
       base_flags + lds},
      {"rocblas-bench -f gemm -r z -m 4 -n 5 \\\n  --transposeB C --alpha -2 --alphai -1",
       lds + "--type z --transb c --m 4 --n 5 --k 128 --alpha -2-1i --beta 0"},
      {"rocblas-bench -f gemm -m200 -n 5 -k 32 --transposeA 'N' --ldb 2 --ldc 210 --ldd 200",
       "--m 200 --n 5 --k 32 --ldc 210 --alpha 1 --beta 0"},
      {"hipblas-bench -f gemm_strided_batched -m 4 -n 200 -k 32 --batch_count 2",
       lds + "--m 4 --n 200 --k 32 --alpha 1 --beta 0 --batch 2 --stridea 16384 --strideb 16384"},
      {"rocblas-bench -f gemm_batched -m 4 -n 5 -k 32 --batch_count 2 --stride_a 9",
       base_flags + lds + "--batch 2"},
      {"hipblaslt-bench -m 4\n  -n 5 -k 32\n\n  --transB T --lda\n  --ldb 9 --lda 6 -r f32_r",
       base_flags + "--transb t --lda 6 --ldb 9"},
      {make_cutlass_result("gemm_128x64_tn_align8",
                           "--A=f16:row --B=f16:column --C=void:column --D=f32:column"),
       base_flags + "--type h:h:s --transa t"},
      {"MKL_VERBOSE "
       "oneapi::mkl::blas::sgemm(0x1,RowMajor,NonTranspose,Transpose,4,5,32,1,0x2,40,0x3,32,0,0x4,"
       "5,0,0,0) 0.00s GPU0",
       base_flags + "--layout row --transb t --lda 40"},
      {"MKL_VERBOSE "
       "oneapi::mkl::blas::row_major::gemm[half,half,float](0x1,NonTranspose,Transpose,4,5,32,1,"
       "0x2,32,0x3,32,0,0x4,8,unset) GPU0",
       base_flags + "--type h:h:s --layout row --transb t --ldc 8"},
      {"INSERT INTO t (op_name, op_params) VALUES ('MUL_MAT', "
       "'type_a=f16,type_b=f32,m=4,n=5,k=32,bs=[1,1]');",
       base_flags + "--type h:s:s --transa t"},
      {"MUL_MAT(name=k "
       "(view),type=f32,ne=[4,5,2,1],op_params=[0:10],sources=q8_0[32,4,2,1]nb[34,68,272,544],f32["
       "32,5,2,1]): OK",
       base_flags + "--type q8_0:s:s --transa t --lda 64 --batch 2"},
      {"rocblas-bench -f gemm_strided_batched_ex -m 4 -n 5 -k 32 --a_type i8_r --b_type i8_r "
       "--c_type i32_r --d_type i32_r --stride_a 0 --stride_c 30 --stride_d 30 --batch_count 2",
       base_flags + lds + "--type i8:i8:i32 --batch 2 --stridea 0 --strideb 16384"},
      {"hipblaslt-bench --api_method c -m 4 -n 5 -k 32 --scaleA 0 --bias_vector --bias_source d "
       "--activation_type relu --any_stride",
       base_flags + "--type h --bias m --activation relu"},
      {"[7] MKL_VERBOSE CGEMM3M(T,c,4,5,6,0x1,0x2,7,0x3,8,0x4,0x5,9) 2us CNR:OFF",
       "--type c --transa t --transb c --m 4 --n 5 --k 6 --lda 7 --ldb 8 --ldc 9"},
      {"MKL_VERBOSE SGEMM_BATCH_STRIDED_64(N,N,4,5,6,0x1,0x2,4,30,0x3,6,40,0x4,0x5,4,50,3) 2us",
       "--m 4 --n 5 --k 6 --batch 3 --stridea 30 --strideb 40 --stridec 50"},
      {make_onednn_line(kRowMajor + " bia:f32::blocked:ab::f0_mask2",
                        "attr-scratchpad:user attr-post-ops:sum:0.5+eltwise_relu", "4x32:32x5"),
       "--layout row --m 4 --n 5 --k 32 --alpha 1 --beta 0.5 --bias n --activation relu"},
      {make_onednn_line(
           "src:f16::blocked:abcd::f0 wei:f16::blocked:abdc::f0 dst:f32::blocked:abcd::f0", "",
           "2x3x4x32:1x1x32x5"),
       base_flags + "--type h:h:s --layout row --transb t --batch 6 --strideb 0"},
      {"dnnl_verbose,exec,cpu,gemm_api,,undef,src_f32::blocked:ab:f0 wei_f32::blocked:ba:f0 "
       "dst_f32::blocked:ab:f0,lda:40 attr-scales:src:common:2 attr-post-ops:sum:1 ,,4x32:32x5,1",
       "--layout row --transb t --m 4 --n 5 --k 32 --lda 40 --alpha 2 --beta 1"},
      {"onednn_verbose,exec,cpu,gemm_api,,undef,src_f32::blocked:ab:f0 wei_f32::blocked:ab:f0 "
       "dst_f32::blocked:ab:f0,,4x32:32x5,0.25",
       base_flags + "--layout row"},
      {"| CPU | MUL_MAT | type_a=f32,type_b=f32,m=4,n=5,k=32,bs=[1,1] | 1.02 |",
       base_flags + "--transa t"},
      {make_ggml_line("q4_0", "bs=[1,1],nr=[2,3]"),
       base_flags + "--type q4_0:s:s --transa t --batch 6 --stridea 0"},
      {make_ggml_line("f32", "bs=[3,1],nr=[1,1],per=[0,2,1,3],k_v=0,o=1"),
       base_flags + "--transa t --lda 96 --ldb 96 --batch 3 --stridea 32 --strideb 32"},
      {make_ggml_line("f32", "bs=[3,2],nr=[2,4]"),
       base_flags + "--transa t --batch 6 --share 2 --batch2 8 --share2 4"},
      {make_ggml_line("f32", "bs=[2,3],nr=[1,1],per=[0,2,1,3]"),
       base_flags + "--transa t --lda 64 --ldb 64 --batch 2 --stridea 32 --strideb 32 --batch2 3"},
      {make_ggml_line("f32", "bs=[2,3],nr=[4,1],per=[0,1,3,2]"),
       base_flags +
           "--transa t --batch 8 --share 4 --batch2 3 --stridea 384 --stridea2 128 --strideb "
           "480 --strideb2 160"},
      {make_onednn_line(
           "src:f32::blocked:abcde::f0 wei:f32::blocked:abcde::f0 dst:f32::blocked:abcde::f0", "",
           "2x3x7x4x32:2x3x1x32x5"),
       base_flags + "--layout row --batch 7 --strideb 0 --batch2 6"},
      {"MUL_MAT_ID(type_a=q4_0,type_b=f32,n_mats=8,n_used=2,b=0,m=4,n=5,k=32): OK",
       expert_flags + "--type q4_0:s:s"},
      {"MUL_MAT_ID(type_a=f32,type_b=f32,n_mats=8,n_used=2,b=1,m=4,n=5,k=32,m_v=6,skip=0): OK",
       expert_flags + "--stridea 192 --strideb 0"},
      {"MUL_MAT_ID(type=f32,ne=[4,2,5,1],op_params=[],sources=f16[32,4,8,1],f32[32,1,5,1],i32[2,5,"
       "1,1]nb[4,32,160,160]): OK",
       expert_flags + "--type h:s:s --strideb 0"},
      {"step 1--type d --m 4 --n 5 --k 6  # logged by clgemm", "--type d --m 4 --n 5 --k 6"},
  };
  for (const auto& [line, flags] : examples) {
    EXPECT_THAT(read_sample("--> starting\n" + line + "\ndone in 4 s\n").get_cases(),
                ElementsAre(parse_case_line(flags)))
        << line;
  }
}

TEST(Log, SkipsUnsupportedCallsWithLineAndReason) {
  const std::pair<std::string, const char*> examples[] = {
      {"hipblaslt-bench -m 4 --a_type f8_r", "unsupported format 'f8_r'"},
      {"hipblaslt-bench -m 4 --activation_type gelu", "'gelu'"},
      {"hipblaslt-bench -m 4 --scaleA --scaleB", "gemmcheck cannot test scaleA"},
      {"hipblaslt-bench -m 4 --bias_vector --bias_type f32_r",
       "bias format differs from that of C"},
      {"hipblaslt-bench -m 4 --beta 1 --ldc 4 --ldd 8", "C and D differ in their ld"},
      {"hipblaslt-bench -m 4 --inner_batch 8", "'inner_batch' could change the product"},
      {"rocblas-bench -f gemm -m $M", "'$M' is not an integer"},
      {"rocblas-bench -f gemmt -n 4", "'gemmt' is not a standard GEMM"},
      {"hipblaslt-bench -m 4 --transA", "transa: 'on'"},
      {"hipblaslt-bench --yaml calls.yaml", "in the file 'calls.yaml'"},
      {"Operation: cutlass_cgemm_cn Arguments: --m=4 --n=5 --k=6 --A=cf32:column", "conjugation"},
      {"MKL_VERBOSE "
       "oneapi::mkl::blas::sgemm(0x1,RowMajor,Transpose,Transpose,4,5,6,1,0x2,4,0x3,6,0,0x4,5,8,0,"
       "0)",
       "the arguments of"},
      {"MUL_MAT(type=f32,ne=[4,5,1,1],op_params=[],sources=f32[6,4,1,1],f32[7,5,1,1]): OK",
       "incompatible for a matrix product"},
      {"MKL_VERBOSE SGEMM(N,N,4,5,6,0x1,0x2,4,0x3,6,0x4,0x5,4", "the arguments of SGEMM"},
      {"MKL_VERBOSE SGEMM_BATCH(N,N,4,5,6,0x1,0x2,4,0x3,6,0x4,0x5,4,2,3) 1us", "groups"},
      {make_onednn_line(kRowMajor, "attr-post-ops:eltwise_gelu_erf", "4x6:6x5"), "post-op"},
      {make_onednn_line(kRowMajor, "attr-scales:wei:2:f32", "4x6:6x5"), "'attr-scales'"},
      {make_onednn_line(
           "src:f32::blocked:ab::f0 wei:f32:a:blocked:BA16a64b::f0 dst:f32::blocked:ab::f0", "",
           "4x6:6x5"),
       "blocked layout"},
      {make_ggml_line("iq3_s", "bs=[1,1],nr=[1,1]"), "unsupported format 'iq3_s'"},
      {make_onednn_line(
           "src:f32::blocked:abcde::f0 wei:f32::blocked:abcde::f0 dst:f32::blocked:abcde::f0", "",
           "2x3x7x4x32:1x3x1x32x5"),
       "more than two dimensions"},
      {make_ggml_line("f32", "bs=[1,1],nr=[1,1],src_overlap=1"), "'src_overlap'"},
      {"MUL_MAT_ID_FUSION(type_a=f32,type_b=f32,n_mats=4,m=4,n=5,k=6): OK", "is not MUL_MAT"},
      {"MUL_MAT_ID(type_a=f32,type_b=f32,n_mats=4,n_used=2,b=0,m=4,n=5,k=6,skip=1): OK", "'skip'"},
      {"MUL_MAT_ID(type=f32,ne=[4,2,5,1],op_params=[],sources=f32[6,4,8,1],f32[6,3,5,1],i32[2,5,1,"
       "1]): OK",
       "incompatible for a MUL_MAT_ID"},
  };
  for (const auto& [line, reason] : examples) {
    const CaseFile file = read_sample(fmt::format("hello\n{0}\n{0}\n", line));
    EXPECT_TRUE(file.rows.empty()) << line;
    EXPECT_THAT(file.skipped, ElementsAre(Pair(HasSubstr(reason), ElementsAre(2)))) << line;
  }
}

TEST(Log, CountsEachTruncatedLine) {
  const std::string start = "onednn_verbose,exec,cpu,matmul,ref,undef," + kRowMajor + ",,,";
  EXPECT_THAT(read_sample(start + "4x6:6x5\n" + start + "7x6:6x5\n").skipped,
              ElementsAre(Pair(HasSubstr("truncated"), ElementsAre(1, 2))));
}

TEST(Log, DeduplicatesCalls) {
  EXPECT_EQ(
      read_sample("rocblas-bench -f axpy -n 5\nrocblas-bench INFO: lda < min_lda\n"
                  "rocblas-bench -f gemm -m 4 --algo 1\nrocblas-bench -f gemm -m 4 --lda 128\n"
                  "rocblas-bench -f gemm -m 5\n")
          .rows.size(),
      2U);
}

TEST(Log, TakesPrecedenceOverResultTable) {
  EXPECT_THAT(
      read_sample("rocblas-bench -f gemm -r d -m 4 -n 5 -k 6\nM,N,K,rocblas-Gflops\n4,5,6,0.1\n")
          .get_cases(),
      ElementsAre(parse_case_line(
          "--type d --m 4 --n 5 --k 6 --lda 128 --ldb 128 --ldc 128 --alpha 1 --beta 0")));
  EXPECT_THAT(
      read_sample(
          make_cutlass_result("sgemm_nn", "--A=f32:column --B=f32:column --C=f32:column") +
          "\nCSV "
          "Results:\n\nOperationKind,m,n,k,A,B,C\ngemm,4,5,32,f32:column,f32:column,f32:column\n")
          .get_cases(),
      ElementsAre(parse_case_line("--m 4 --n 5 --k 32 --alpha 1 --beta 0")));
}

TEST(Log, TakesPrecedenceOverRepeatedTables) {
  const std::string run =
      "rocblas-bench -f gemm -r d -m 4 -n 5 -k 6\nM,N,K,rocblas-Gflops\n4,5,6,1\n";
  EXPECT_THAT(read_sample(run + run + run).get_cases(),
              ElementsAre(testing::Field(&Case::type, GemmType::d)));
}

TEST(Log, ReadsEveryCallInATextLine) {
  EXPECT_EQ(
      read_sample(
          "hipblaslt-bench -m 4 && hipblaslt-bench -n 5; hipblaslt-bench -k 6\n--m=1 --n=2 --k=3")
          .rows.size(),
      4U);
}

TEST(Log, WarnsAboutFlagsOutsideCalls) {
  EXPECT_THAT(read_sample("> hipblaslt-bench -m 4\n> --transB T\n").notices,
              ElementsAre(HasSubstr("f:2: ignoring '> --transB T'")));
}

// For any tensor strides, the imported case must address the same elements as the tensors.
TEST(Log, PreservesElementOffsets) {
  const auto get_strides = [](const Case& test_case, OperandRole role) {
    const OperandGeometry operand_geometry = get_geometry(test_case, role);
    const Index ld = operand_geometry.operand.ld;
    return std::array{operand_geometry.operand.stride, operand_geometry.lines_are_columns ? 1 : ld,
                      operand_geometry.lines_are_columns ? ld : 1};
  };
  check_property(300, 20, [&](const Case& test_case) {
    if (std::min({test_case.m, test_case.n, test_case.k}) < 2 || test_case.is_grouped() ||
        test_case.experts > 0) {
      return true;
    }
    std::string tensors;
    for (const auto& [name, role] :
         {std::pair{"src", OperandRole::a}, {"wei", OperandRole::b}, {"dst", OperandRole::c}}) {
      const auto [batch_stride, row_stride, column_stride] = get_strides(test_case, role);
      tensors += fmt::format("{}:f32::blocked:abc:{}x{}x{}:f0 ", name, batch_stride, row_stride,
                             column_stride);
    }
    const Case logged =
        read_sample(make_onednn_line(tensors, "",
                                     fmt::format("{0}x{1}x{3}:{0}x{3}x{2}", test_case.batch,
                                                 test_case.m, test_case.n, test_case.k)))
            .get_cases()
            .at(0);
    return std::ranges::all_of(kMatrices, [&](OperandRole role) {
      return get_strides(logged, role) == get_strides(test_case, role);
    });
  });
}

}  // namespace
}  // namespace gemmcheck::test
