#include "import/import.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "case/io/text.hpp"
#include "harness/cases.hpp"
#include "harness/errors.hpp"
#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CaseFile read_content(const std::string& content, const std::vector<std::string>& columns = {},
                      std::optional<BiasMode> bias = {}) {
  return read_cases(TextFile("f", content), columns, bias);
}

TEST(CaseFile, ParsesEquivalentFormatsToSameCases) {
  const std::vector expected{parse_case_line("--type s --transa t --m 64 --n 8 --k 3"),
                             parse_case_line("--type d --m 1 --n 2 --k 1024")};
  for (const char* content : {
           "type,transa,m,n,k\ns,t,64,8,3\nd,n,1,2,1024\n",
           "\xEF\xBB\xBFType;TransA;M;N;K\r\nsgemm;Trans;64;8;3\r\nDGEMM;NoTrans;1;2;1024",
           "k\tn\tm\ttrans_a\tprecision\r3\t8\t64.0\ttrue\tf32\r1024\t2\t1\tFALSE\tdouble\r",
           ("My 12\" shapes,,\n\n# more\n \"m\" , n,k,transa,type\n\" 64\", 8 "
            ",3,T,\n,,,,\n1,2,1024,,d,\n"),
           "m,n,k,note,transa,type\n64,8,3,\"two\n\nlines, \"\"quoted\"\"\",t,s\n1,2,1024,,n,d\n",
           "# shapes\n# m,n,k,transa,type\n64,8,3,t,s\n1,2,1024,n,d\n",
           "# m,n,k,transa,type\n6.40e+01,8,3,t,s\n#TODO!\n# m,n,k,transa,type\n1,2,1.024E+03,n,d",
           "#,m,n,k,transa,type\n1,64,8,3,t,s\n2,1,2,1024,n,d\n",
           "# k,n,m\nShapes\nm,n,k,transa,type\n64,8,3,t,s\n1,2,1024,n,d\n",
           ("# Shapes\n\n| m | n | **k** | transa | type "
            "|\n|--:|---|---|:-:|---|\n|64|8|3|T|`f32`|\n"
            "| 1 | 2 | 1024 | N | f64 |\n| **Total** | 65 | 10 | 1027 | |\n\nThat is all.\n"),
           ("layer  m   n  k     Transpose A  type\nup 1   64  8  3     T  s\n-----\ndown 1 2 1024 "
            "N d\n"),
           "m n k transa type\n64.0 8.0 3.0 t s\n1.0e+00 2.0e+00 1.024e+03 n d\n",
           "# m n k transa type\n6.40e+01 8e+00 3e+00 t s\n# k n m type transa\n1024 2 1 d n\n",
           "op,m,n,k,transa,type\nmean,64,8,3,t,s\ntotal_1,1,2,1024,n,d\nTotal,65,10,1027,,\n",
           "op m n k transa type\nsum 64 8 3 t s\nTotal 1 2 1024 n d\n",
           "m n k transa type\n64 8 3 t s\n1 2 1024 n d\n2 tests passed\n",
           "M,N,K,op_A,op_B,dtype\n64,8,3,112,,torch.float32\n1,2,1024,111,,f64_r\nTotal,,,,,\n",
           "m,n,k,transa\n\x1b[1;32m64\x1b[0m,8,3,t\nk;n;m;type\n1024;2;1;d\n",
           "# lines\r\n\r\n  --transa T --m=64 --n 8\t--k 3 # 1\r\n--type f64 --m 1 --n 2 --k 1024",
       }) {
    EXPECT_EQ(read_content(content).get_cases(), expected) << content;
  }
}

TEST(CaseFile, AcceptsUnambiguousDecimalComma) {
  EXPECT_THAT(read_content("m;n;k;alpha;beta\n64,0;2;3;-1,5;-0,125\n").get_cases(),
              ElementsAre(parse_case_line("--m 64 --n 2 --k 3 --alpha -1.5 --beta -0.125")));
}

TEST(CaseFile, ReportsIgnoredInput) {
  EXPECT_THAT(read_content("m,n,k\n# it's \"fine\n#1,2,3\n1,2,3\n").notices,
              ElementsAre(HasSubstr("f:3: ignoring this row")));
  EXPECT_THAT(read_content("m,n,k,note\n4,5,6,\"\n7,8,9,\"\n").notices,
              testing::Contains("f:2: a quoted cell continues to line 3"));
  EXPECT_THAT(read_content("Layers\nname,m,n,k\nfc1,1,2,3\n").notices,
              ElementsAre(HasSubstr("f:1: ignoring 'Layers'"),
                          HasSubstr("f:2: ignoring the column 'name'")));
}

TEST(CaseFile, RejectsAlignedTableWithUnnamedColumn) {
  for (const char* content : {
           "     M    N    K  Our Kernel  cuBLAS\n0  128  256  512        1.25    1.50\n",
           "     M    N    K  ms\n0  128  256  512   7\n",
           "        m   n   k  run time  peak rate\n0  1   16  32  64       0.5        2.5\n",
           "    m    n    k    wall time\n17  128  256  512  3.5\n",
           "      m       n       k    time ms\n1     96     160     224     1.5\n",
           "#    m    n    k  time ms\n1   96  160  224      1.5\n",
           "id   m   n   k  GB per s\n    16  32  64  1 2 3 4\n",
       }) {
    EXPECT_THAT([&] { read_content(content); },
                testing::ThrowsMessage<InputError>(HasSubstr("f:2: counting the cells")))
        << content;
  }
}

TEST(CaseFile, RejectsUnalignedTableThatMayHaveAnUnnamedIndex) {
  for (const char* content : {
           "m n k time ms\n1 96 160 224 1.5\n2 128 192 256 2.5\n",
           "# m n k time ms\n0 96 160 224 1.5\n",
           "m  n  k  time ms\n1  96  160  224  1.5\n",
           "m n k time ms\n1 96 160 224 1.5\nm,n,k\n4,5,6\n",
       }) {
    EXPECT_THAT([&] { read_content(content); },
                testing::ThrowsMessage<InputError>(
                    HasSubstr("if 'time ms' is one name, an unnamed row index")))
        << content;
  }
}

TEST(CaseFile, ReadsAdjacentUnknownColumnsIfThereIsNoUnnamedIndex) {
  for (const char* content : {
           "m n k ms gflops\n1 96 160 0.5 30\n",
           "m n k ms gflops\n1 96 160 2 30\n8 96 160 3 30\n",
           "id m n k ms gflops\n1 1 96 160 2 30\n",
           "#  m    n    k    ms gflops\n   1   96  160   0.5     30\n",
       }) {
    EXPECT_EQ(read_content(content).get_cases().front(), parse_case_line("--m 1 --n 96 --k 160"))
        << content;
  }
}

// Each column is as wide as its widest cell, and the table has a name with a space.
TEST(CaseFile, AlignedTableIsReadCorrectlyOrRejected) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const bool has_index_name = random() % 2 == 0;
    const std::string alignment = random() % 2 == 0 ? "{:>{}}" : "{:<{}}";
    const std::array sizes{1 + random() % 2000, 1 + random() % 200, 1 + random() % 20};
    const std::pair<std::string, std::string> columns[] = {{has_index_name ? "row" : "", "7"},
                                                           {"M", std::to_string(sizes[0])},
                                                           {"N", std::to_string(sizes[1])},
                                                           {"K", std::to_string(sizes[2])},
                                                           {"wall time", "12.0"},
                                                           {"rate", "3.0"}};
    std::string header;
    std::string row;
    for (const auto& [name, cell] : columns) {
      const std::size_t width = std::max(name.size(), cell.size()) + 2 + random() % 3;
      header += fmt::format(fmt::runtime(alignment), name, width);
      row += fmt::format(fmt::runtime(alignment), cell, width);
    }
    const std::string content = fmt::format("{}\n{}\n", header, row);
    if (has_index_name) {
      EXPECT_THAT(read_content(content).get_cases(),
                  ElementsAre(parse_case_line(
                      fmt::format("--m {} --n {} --k {}", sizes[0], sizes[1], sizes[2]))))
          << content;
    } else {
      EXPECT_THROW(read_content(content), InputError) << content;
    }
  }
}

TEST(CaseFile, ReportsColumnsThatAreReadUnderAnotherName) {
  EXPECT_THAT(read_content("M,N,K,TA,TB,Batch,precision\n1,2,3,0,1,1,s\n").notices,
              ElementsAre("f:1: reading the columns 'TA' as transa, 'TB' as transb, 'precision' "
                          "as type"));
  EXPECT_THAT(read_content("M,N,K,Trans_B\n1,2,3,1\n").notices, testing::IsEmpty());
}

TEST(CaseFile, RejectsAbbreviatedTransposeWithoutItsCounterpart) {
  for (const std::string name : {"TA", "TB", "AT", "bt", "op_B"}) {
    const std::string content = "m,n,k," + name + "\n1,2,3,1\n";
    EXPECT_THAT([&] { read_content(content); },
                testing::ThrowsMessage<InputError>(HasSubstr("but no column is trans")));
    EXPECT_THAT(read_content(content, {name + "="}).get_cases(),
                ElementsAre(parse_case_line("--m 1 --n 2 --k 3")));
    EXPECT_THAT(read_content(content, {name + "=transb"}).get_cases(),
                ElementsAre(parse_case_line("--m 1 --n 2 --k 3 --transb t")));
  }
}

TEST(CaseFile, ReportsErrorLocation) {
  const std::pair<const char*, const char*> examples[] = {
      {"m,n,k\n1,2,3\n1,x,3\n", "f:3: column 2 (n): 'x' is not an integer"},
      {"m,n,k\n1.02E+03,2,3\n", "f:2: column 1 (m): '1.02E+03' may be rounded"},
      {"m,n,k\n1,,3\n", "f:2: column 2 (n): the cell is empty"},
      {"m,n,k,type\n1,2,3\n", "f:2: column 4 (type): the row ends before"},
      {"m,n,k\n1,024,2,3\n", "f:2: column 4: '3' is beyond"},
      {"m;n;k\n1.024;2;3\n", "f:2: column 1 (m): '1.024' is not an integer"},
      {"m;n;k;alpha\n1;2;3;1,500\n", "f:2: column 4 (alpha): '1,500' could mean 1.500 or 1500"},
      {"m;n;k\n1,000;2;3\n", "'1,000' could mean 1.000 or 1000"},
      {"m,n,k\n#REF!,2,3\n1,2,3\n", "f:2: column 1 (m): '#REF!' is not an integer"},
      {"Shapes\nm,n,kk\n1,2,3\n", "f:2: the header has no column k"},
      {"m,n,k,lda\n9,2,3,8\n", "f:2: column 4 (lda): lda is 8, below the minimum of 9"},
      {"m,n,k,M\n1,2,3,4\n", "f:1: column 4 (M): column 1 specifies the same field"},
      {"m,n,k\n1,\"2,3\n4,5,6\n", "f:2: a double quote is not closed"},
      {"1,2,3\n", "a table whose header names m, n and k"},
      {"1,2,3\n", "or the calls that rocblas-bench, "},
      {"m,n,k\n4K,2,3\n", "'4K' could mean thousands or multiples of 1024"},
      {"m,n,k,layout\n1,2,3,NT\n", "--column layout=transposes"},
      {"m,n,k,type\n1,2,3,flaot\n", "f:2: column 4 (type): 'flaot' is not one of"},
      {"m  n  k  lda  ldb\n1  2  3  4  5\n1  2  3       5\n", "f:3: the row has 4 cells"},
      {"m n k\n1 2 3\nx y z\n", "f:3: column 1 (m): 'x' is not an integer"},
      {"m n k\n1 2 3\n4.0 5.0\n", "f:3: the row has 2 cells"},
      {"m n k\n1 2 3\n4\n", "f:3: the row has 1 cell"},
      {"op,m,n,k\nsum,1,,3\n", "f:2: column 3 (n): the cell is empty"},
      {"m,n,k,a_type\n1,2,3\n", "f:2: column 4 (a_type): the row ends before"},
      {"1,2,3\nm,n,k\n4,5,6\n", "f:1: this row precedes the header"},
      {"m;n;k;alpha\n1;2;3;(1,2)\n", "'1,2' is not a finite number"},
      {"m,n,k,bias\n4,5,6,True\n", "f:2: the row has a bias of unspecified dimension"},
      {"m,n,k,bias\n4,4,6,4\n", "give --bias m or --bias n"},
      {"m,n,k,bias\n4,5,6,6\n", "f:2: the length of the bias is neither m nor n"},
      {"m,n,k,alpha\n1,2,3,(1.5)\n", "'(1.5)' could mean 1.5 or -1.5"},
      {"m,n,k\n", "no cases"},
      {"# nothing\n", "no cases"},
      {"--m 1 --n 1 --k 1\nm 2\n", "f:2: expected a flag"},
  };
  for (const auto& example : examples) {
    EXPECT_THAT(capture_error([&] { read_content(example.first).get_cases(); }),
                HasSubstr(example.second));
  }
}

TEST(CaseFile, RejectsUnknownColumnThatCouldAffectGemm) {
  const std::tuple<const char*, const char*, const char*, const char*> examples[] = {
      {"B", "T", "B=transb", "--transb t"},
      {"mode", "TN", "mode=transposes", "--transa t"},
      {"is_transposed", "True", "is_transposed=transa", "--transa t"},
      {"in", "fp16", "in=type", "--type h"},
      {"storage", "RowMajor", "storage=layout", "--layout row"},
      {"B", "4", "B=batch", "--batch 4"},
      {"n_batches", "4", "n_batches=batch", "--batch 4"},
      {"LD", "7", "LD=lda", "--lda 7"},
      {"has_bias", "True", "has_bias=bias_vector", "--bias m"},
      {"act", "relu", "act=activation", "--activation relu"},
      {"scale", "0.5", "scale=alpha", "--alpha 0.5"},
      {"beta_value", "0", "beta_value=beta", "--beta 0"},
      {"q_dtype_w", "torch.int8", "q_dtype_w=b_type", "--type i8:i8:i32"},
  };
  for (const auto& [name, cell, column, flags] : examples) {
    const std::string table = fmt::format("m,n,k,{}\n4,5,6,{}\n", name, cell);
    EXPECT_THAT(capture_error([&] { read_content(table); }),
                testing::EndsWith(fmt::format("--column {}=", name)));
    EXPECT_THAT(read_content(table, {column}).get_cases(),
                ElementsAre(parse_case_line(fmt::format("--m 4 --n 5 --k 6 {}", flags))));
    EXPECT_THAT(read_content(table, {fmt::format("{}=", name)}).get_cases(),
                ElementsAre(parse_case_line("--m 4 --n 5 --k 6")));
  }
}

TEST(CaseFile, RejectsUnmappedSuspectColumns) {
  const std::tuple<const char*, std::vector<std::string>, const char*> examples[] = {
      {"SizeI,SizeJ,SizeK,SizeL,ms\n4,5,2,6,1",
       {"SizeI=m", "SizeJ=n", "SizeL=k"},
       "column 'SizeK' could"},
      {"M_dim,N_dim,K_dim,E_dim\n4,5,6,2",
       {"M_dim=m", "N_dim=n", "K_dim=k"},
       "column 'E_dim' could"},
      {"m,n,k,input_strides\n4,5,6,\"(1, 4)\"", {}, "column 'input_strides' could"},
      {"m,n,k,in_types\n4,5,6,\"('c10::Half', 'c10::Half')\"", {}, "column 'in_types' could"},
      {"m,n,k,epilogue\n4,5,6,BIAS_GELU", {}, "column 'epilogue' could"},
      {"4,5,6,1,0", {"1=m", "2=n", "3=k"}, "columns '4', '5' could"},
  };
  for (const auto& example : examples) {
    EXPECT_THAT(capture_error([&] { read_content(std::get<0>(example), std::get<1>(example)); }),
                HasSubstr(std::get<2>(example)));
  }
}

TEST(CaseFile, MapsColumnsByNumber) {
  const std::vector<std::string> columns{"1=transa", "2=m", "3=k", "4=n", "5="};
  for (const char* table : {"t,4,6,5,0.1\nn,1,3,2,0.2", "Shapes\n# 9,9,9,9,9\nt 4 6 5 a\nn 1 3 2 b",
                            "op;rows;depth;cols;ms\nt;4;6;5;0,1\nn;1;3;2;0,2"}) {
    EXPECT_THAT(read_content(table, columns).get_cases(),
                ElementsAre(parse_case_line("--transa t --m 4 --n 5 --k 6"),
                            parse_case_line("--m 1 --n 2 --k 3")))
        << table;
  }
  EXPECT_THAT(read_content("m,n,k,x\n1,2,3,4", {"4=batch"}).get_cases(),
              ElementsAre(parse_case_line("--m 1 --n 2 --k 3 --batch 4")));
  EXPECT_THAT(capture_error([&] { read_content("t,4,6,5,0\nn,x,y,z,0", columns); }),
              HasSubstr("f:2: column 2"));
}

TEST(CaseFile, InfersBiasDimension) {
  const CaseFile file = read_content(
      "m,n,k,bias\n4,5,6,True\n4,5,6,False\n4,5,6,4\n4,4,6,4\n4,5,6,\n", {}, BiasMode::n);
  std::vector<BiasMode> biases;
  std::ranges::transform(file.get_cases(), std::back_inserter(biases), &Case::bias);
  EXPECT_THAT(biases,
              ElementsAre(BiasMode::n, BiasMode::none, BiasMode::m, BiasMode::n, BiasMode::none));
  EXPECT_EQ(read_content("m,n,k,bias\n4,5,6,5\n").get_cases().at(0).bias, BiasMode::n);
}

// For any row label, separator and number notation.
TEST(CaseFile, PreservesEveryRow) {
  std::mt19937 random(1);
  const auto choose = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int iteration = 0; iteration < 100; ++iteration) {
    const std::string separator = choose({",", ";", "\t", " ", "   ", " | "});
    std::string table = fmt::format("{1}op{0}m{0}n{0}k\n", separator, choose({"", "# "}));
    std::vector<Case> expected;
    for (int row = 0; row < 5; ++row) {
      // No k is the sum of those above it, so no row is their total.
      const std::array<std::size_t, 3> sizes{1 + random() % 99, 1 + random() % 99, 101 + 2U * row};
      table += choose({"fc1", "sum", "mean", "total", "Average", "7"});
      for (const std::size_t size : sizes) {
        table += separator + fmt::format(fmt::runtime(choose({"{:.0f}", "{:.1f}", "{:.18e}"})),
                                         static_cast<double>(size));
      }
      table += "\n";
      expected.push_back(
          parse_case_line(fmt::format("--m {} --n {} --k {}", sizes[0], sizes[1], sizes[2])));
    }
    ASSERT_EQ(read_content(table).get_cases(), expected) << table;
  }
}

TEST(CaseFile, IgnoresIrrelevantColumnsWithOneNotice) {
  const CaseFile file = read_content(
      "id,m,n,k,ok,ms_per_batch,B,compute_type\nc,1,2,3,True,0.5,1,f32\nfc2,1,2,4,False,2.5,1,f32\n"
      "q1,1,2,5,True,1,1,f32\n");
  EXPECT_EQ(file.rows.size(), 3U);
  EXPECT_THAT(file.notices,
              ElementsAre("f:1: ignoring the columns 'B', 'id', 'ms_per_batch', 'ok'"));
}

TEST(CaseFile, ValidatesColumnFlags) {
  EXPECT_THAT(read_content("Rows,Cols,k\n1,2,3\n", {"rows=m", "Cols = n"}).get_cases(),
              ElementsAre(parse_case_line("--m 1 --n 2 --k 3")));
  const std::tuple<const char*, const char*, const char*> examples[] = {
      {"m,n,k,size\n1,2,3,4", "sise=batch", "no column 'sise' (did you mean size?)"},
      {"m,n,k,x\n1,2,3,4", "x=bacth", "(did you mean batch?)"},
      {"m,n,k,x\n1,2,3,4", "x", "neither HEADER=FIELD nor HEADER="},
      {"--m 1 --n 2 --k 3", "x=", "--column is for a table"},
  };
  for (const auto& example : examples) {
    EXPECT_THAT(capture_error([&] { read_content(std::get<0>(example), {std::get<1>(example)}); }),
                HasSubstr(std::get<2>(example)));
  }
}

TEST(CaseFile, ReadsTheTablesOfOtherTools) {
  const std::pair<const char*, const char*> examples[] = {
      {"m,n,k,A Type,B Type,D Type\n4,5,6,bf16_r,bf16_r,f32_r", "--type bf16:bf16:s"},
      {"m,n,k,dtype,outdtype\n4,5,6,torch.half,torch.float", "--type h:h:s"},
      {"m,n,k,dtype,outdtype\n4,5,6,torch.float8_e4m3fn,torch.bfloat16", "--type e4m3:e4m3:bf16"},
      {"m,n,k,A Type,B Type,D Type\n4,5,6,f8_e5m2,f8_e4m3,f32", "--type e5m2:e4m3:s"},
      {"m,n,k,d_type\n4,5,6,f16_r", "--type h"},
      {"[0]:m,n,k,ldc,ldd,beta,bias_vector,hipblaslt-Gflops\n 4,5,6,4,9,0,1,2.5\n --Solution "
       "index: 7",
       "--ldc 9 --beta 0 --bias m"},
      {"m;n;k;layout;lda;ms_1\n4;5;6;101;2K;0.1", "--layout row --lda 2048"},
      {"type  m  n  k  alpha  time (s)  status\n   s  4  5  6  3+1i  0.1  no check", "--alpha 3"},
      {"OperationKind,m,n,k,A,B,C\ngemm,4,5,6,f16:column,f16:row,f32:row\n"
       "gemm,4,5,6,f16:column,f16:row,f32:row",
       "--type h:h:s --layout row --transa t"},
      {"OperationKind,gemm_kind,m,n,k,A,B,C,alpha,beta\ngemm,universal,4,5,6,cf32:column,cf32:"
       "column,cf32:column,1+i2,"
       "0+i-1.5",
       "--type c --alpha 1+2i --beta 0-1.5i"},
      {"a_type,M,N,K,alpha,beta,rocblas-Gflops\nf64_c,4,5,6,(1: 2),(-0.5: 0),0.1",
       "--type z --alpha 1+2i --beta -0.5"},
      {"m,n,k,scale,buffers\n4,5,6,large,2", ""},
      {"m,n,k,command\n4,5,6,rocblas-bench -f gemm -m 1", ""},
  };
  for (const auto& [table, flags] : examples) {
    EXPECT_THAT(read_content(table).get_cases(),
                ElementsAre(parse_case_line(fmt::format("--m 4 --n 5 --k 6 {}", flags))))
        << table;
  }
}

TEST(CaseFile, SkipsUnsupportedRows) {
  const CaseFile file = read_content(
      "m,n,k,dtype,activation,scaleAB\n1,1,1,torch.float8_e4m3fnuz,,\n2,2,2,h,gelu,\n3,3,3,h,,"
      "True\n"
      "4,4,4,h,none,False\n5,5,5,torch.float8_e4m3fnuz,,\n6,6,32,iq3_s:s:s,,\n");
  EXPECT_THAT(file.get_cases(), ElementsAre(parse_case_line("--type h --m 4 --n 4 --k 4")));
  EXPECT_EQ(file.skipped, (SkippedRows{{"unsupported format 'torch.float8_e4m3fnuz'", {2, 6}},
                                       {"unsupported format 'iq3_s'", {7}},
                                       {"activation is 'gelu', and not one of none, relu", {3}},
                                       {"gemmcheck cannot test scaleAB", {4}}}));
}

TEST(CaseFile, SkipsRowsWithAnFp8Result) {
  const CaseFile file = read_content("m,n,k,dtype\n1,1,1,e4m3\n2,2,2,s:s:e5m2\n3,3,3,e5m2:s:s\n");
  EXPECT_THAT(file.get_cases(), ElementsAre(parse_case_line("--type e5m2:s:s --m 3 --n 3 --k 3")));
  EXPECT_EQ(file.skipped.size(), 2);
}

TEST(CaseFile, UsesSparseDataIfHalfWouldOverflow) {
  EXPECT_EQ(read_content("m,n,k,type\n1,1,100000,h").get_cases().at(0).data, DataKind::sparse);
}

TEST(CaseFile, RejectsInputBeyondLimits) {
  EXPECT_THAT(capture_error([] { read_content(std::string(kMaxLineBytes + 1, 'x')); }),
              HasSubstr("f:1: the line is longer"));
  EXPECT_THAT(capture_error([] { read_content(std::string(kMaxLines + 1, '\n')); }),
              HasSubstr("more than the limit of 10000000 lines"));
  EXPECT_THAT(capture_error([] { read_content(std::string(1000, '\n') + "m,n,k\n1,2,3"); }),
              HasSubstr("within its first 1000 lines"));
  const TemporaryDirectory directory;
  const auto get_read_error = [&](const char* name) {
    return capture_error([&] { TextFile::read_from_path(directory.get_path() / name); });
  };
  directory.write_text_file("wide", std::string("m\0,\0n\0", 6));
  EXPECT_THAT(get_read_error("wide"), HasSubstr("save it as UTF-8"));
  directory.write_text_file("huge", "m,n,k\n");
  std::filesystem::resize_file(directory.get_path() / "huge", kMaxFileBytes + 1);
  EXPECT_THAT(get_read_error("huge"), HasSubstr("larger than the limit of 512 MiB"));
  EXPECT_THAT(get_read_error("missing"), HasSubstr("No such file"));
  EXPECT_THAT(get_read_error("."), HasSubstr("Is a directory"));
}

TEST(CaseFile, CsvRoundTrips) {
  check_property(300, 70, [](const Case& test_case) {
    const ColumnSet columns = get_required_columns(test_case);
    const CaseFile file =
        read_content(format_csv_header(columns) + "\n" + format_csv_row(test_case, columns) + "\n");
    return file.get_cases() == std::vector{test_case} && file.notices.empty();
  });
}

}  // namespace
}  // namespace gemmcheck::test
